import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { caseFiles, compatOfFile, readCases, recordings } from './helpers/cases.js';
import { openServer } from './helpers/server.js';
import { annotate, play } from './helpers/transcript.js';

describe.each(caseFiles())('%s, as recorded', (file) => {
  let server;
  beforeAll(async () => {
    server = await openServer({ compat: compatOfFile(file) });
  });
  afterAll(() => server.stop());

  test.each(readCases(file).map((recorded) => [recorded.name, recorded]))('%s', async (_name, recorded) => {
    for (const [protocol, replies] of recordings(recorded)) {
      const actual = await play(server.port, recorded.steps, { protocol });
      expect(annotate(recorded.steps, actual), `RESP${protocol}`).toEqual(annotate(recorded.steps, replies));
    }
  });
});
