import { cpSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { realFolder } from './folders.js';
import { HOURLY, openOn } from './harness.js';

// Every later release must open these. Never write them again.
test.each([true, false])(
  'a folder that 0.1.0 left after a kill opens whole, with appendonly %s',
  async (appendonly) => {
    const dir = realFolder();
    cpSync(new URL('stored-by-0.1.0', import.meta.url), dir, { recursive: true });
    const digest = readFileSync(new URL('stored-by-0.1.0.digest', import.meta.url), 'latin1').trim();
    for (const run of ['first', 'second']) {
      const server = await openOn(undefined, { dir, appendonly, save: HOURLY });
      expect(await server.call('DEBUG', 'DIGEST'), run).toBe(digest);
      expect(await server.call('FCALL', 'left', 1, 'price')).toBe(await server.call('GET', 'price'));
      await server.close();
    }
  },
);
