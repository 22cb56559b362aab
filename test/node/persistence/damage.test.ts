import { describe, expect, test } from 'vitest';
import { encodeRequest } from '../../helpers/raw-client.js';
import { AOF, askAfterRestart, expectRefusal, openOn } from './harness.js';
import { SimulatedDisk } from './simulated-disk.js';

const INCREMENT = `${AOF}.1.incr.aof`;
const DIGEST = ['DEBUG', 'DIGEST'];
const SELECT = encodeRequest(['SELECT', 0]);
const withByte = (text, at, byte) => text.slice(0, at) + String.fromCharCode(byte) + text.slice(at + 1);

/** The files after each group of requests has been sent at once and answered, and the log and digest after each. */
async function written(...groups) {
  const disk = new SimulatedDisk();
  const server = await openOn(disk);
  const states = [{ size: 0, digest: await server.call(...DIGEST) }];
  for (const group of groups) {
    await Promise.all(group.map((request) => server.call(...request)));
    await server.idle();
    states.push({ size: disk.files[INCREMENT]?.length, digest: await server.call(...DIGEST) });
  }
  await server.close();
  return { files: disk.files, log: disk.files[INCREMENT], states, digest: states.at(-1).digest };
}

const diskWith = (files, log) => new SimulatedDisk({ ...files, [INCREMENT]: log });

const TRADE = [
  [['SET', 'stock', 15]],
  [['MULTI'], ['DECR', 'stock'], ['SELECT', 1], ['RPUSH', 'q', SELECT], ['EXEC']],
  [
    ['INCR', 'n'],
    ['SELECT', 0],
    ['SET', 'last', 'v'],
  ],
];

test('no changed byte in any file of the log loads as other data, or changes a file', async () => {
  const { files, digest } = await written([['SET', 'in', 'base']], [['BGREWRITEAOF']], ...TRADE);
  let refusalCount = 0;
  for (const [path, content] of Object.entries(files)) {
    for (let at = 0; at < content.length; at++) {
      const byte = content.charCodeAt(at);
      for (const changed of new Set([byte ^ 1, byte ^ 8, 0, 10, 35])) {
        if (changed === byte) continue;
        const disk = new SimulatedDisk({ ...files, [path]: withByte(content, at, changed) });
        const before = disk.files;
        const outcome = await askAfterRestart(disk, DIGEST).catch((error) => error);
        const context = `${path} with ${changed} at ${at}`;
        if (outcome instanceof Error) refusalCount++;
        // A manifest may say the same in other bytes.
        if (outcome instanceof Error || !path.endsWith('manifest'))
          expect(`${outcome}`, context).toMatch('Cannot load');
        else expect(outcome, context).toBe(digest);
        expect(disk.files, context).toEqual(before);
      }
    }
  }
  expect(refusalCount).toBeGreaterThan(2000);
}, 120_000);

describe('a false length before a large last value stops the start', () => {
  const REQUESTS = [
    ['SET', 'a', 'x'.repeat(1_500_000)],
    ['SET', 'b', 1],
    ['SET', 'c', 'y'.repeat(1_100_000)],
  ];

  test('in a log with checksums', async () => {
    const { files, log } = await written(...REQUESTS.map((request) => [request]));
    await expectRefusal(diskWith(files, log.replace('$1500000', '$9500000')), `${INCREMENT}: at offset 0:`);
  });

  test.each([0, 5])('in a log without them that lacks its last %i bytes', async (missing) => {
    const log = REQUESTS.map(encodeRequest).join('').replace('$1500000', '$9500000');
    await expectRefusal(diskWith((await written()).files, log.slice(0, log.length - missing)), 'a false length');
  });
});

test.each([0, 600])('a log torn at any byte, with %i zeros after it, is cut and the rest is kept', async (zeros) => {
  const { files, log, states } = await written(...TRADE.slice(0, 2));
  for (let size = 0; size < log.length - 1; size++) {
    const torn = log.slice(0, size) + '\0'.repeat(zeros);
    const disk = diskWith(files, torn);
    const whole = states.findLast((state) => state.size <= size);
    expect(await askAfterRestart(disk, DIGEST), `at ${size}`).toBe(whole.digest);
    const kept = Object.keys(disk.files).filter((path) => path.startsWith(`${INCREMENT}.cut-at-${whole.size}-`));
    expect(disk.files[INCREMENT]).toBe(log.slice(0, whole.size));
    expect(kept.map((path) => disk.afterPowerCut().files[path]).join('')).toBe(torn.slice(whole.size));
  }
});

test('a torn value that holds commands is no damage', async () => {
  const { files, log } = await written([['SET', 'a', 1]], [['SET', 'a', `\r\n${SELECT}${SELECT}`]]);
  expect(await askAfterRestart(diskWith(files, log.slice(0, -2)), ['GET', 'a'])).toBe('1');
});

test.each([1, 500])('what Redis appended to a block that it had cut is loaded (%i bytes)', async (length) => {
  const { files, log } = await written([
    ['SET', 'a', 1],
    ['SET', 'b', 'x'.repeat(200)],
  ]);
  const value = 'r'.repeat(length);
  const disk = diskWith(files, log.slice(0, log.lastIndexOf('*3')) + SELECT + encodeRequest(['SET', 'c', value]));
  await askAfterRestart(disk, ['SET', 'd', 4]);
  expect(await askAfterRestart(disk, ['MGET', 'a', 'b', 'c', 'd'])).toEqual(['1', null, value, '4']);
});
