import { describe, expect, test } from 'vitest';
import { folderForTest } from '../helpers/connected.js';
import { NO_ROOM, runInHost } from '../helpers/small-heap.js';

/** Calls until the connection is gone. It lets promises settle, but never the event loop turn. */
const FLOOD = `
  let failure;
  const note = (thrown) => (failure ??= thrown);
  for (let index = 1; failure === undefined; index++) {
    conn.call('INCR', 'count').catch(note);
    if (index % 100 === 0) await null;
  }
  console.log(failure.message);`;

describe('a host with a small heap', { timeout: 60_000 }, () => {
  test('can make a million calls without awaiting them', () => {
    const code = `
      for (let index = 0; index < 1e6; index++) conn.call('INCR', 'count');
      console.log(await conn.call('GET', 'count'));`;
    expect(runInHost(code)).toBe('1000000');
  });

  test('loses the connection when calls pile up behind a blocked one', () => {
    expect(runInHost(`conn.call('BLPOP', 'nothing', 0).catch(() => {}); ${FLOOD}`)).toMatch(/^OOM the connection/);
  });

  test('gets an error when calls pile up for the disk', () => {
    expect(runInHost(FLOOD, { dir: folderForTest() })).toMatch(/^OOM/);
  });

  test('gets an error for a reply that is too large as text', () => {
    const code = `
      await conn.call('SET', 'text', 'é'.repeat(100_000));
      await conn.call('MGET', ...Array(2000).fill('text')).catch((thrown) => console.log(thrown.message));`;
    expect(runInHost(code)).toMatch(NO_ROOM);
  });
});
