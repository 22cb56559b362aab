import { expect, test } from 'vitest';
import { splitArguments } from '../../src/protocol/split-arguments.js';
import { RdbReader } from '../../src/rdb/reader.js';
import { serverForTest } from '../helpers/server.js';
import { askAfterRestart, openOn, RDB } from '../node/persistence/harness.js';
import { SimulatedDisk } from '../node/persistence/simulated-disk.js';
import { fixture, readRecords } from './support.js';

const rdbOf = (records, header = 'REDIS0009') => Buffer.from(`${header}${records}\xff${'\0'.repeat(8)}`, 'latin1');

test.each(['redis-7.4.rdb', 'valkey-8.0.rdb'])('%s loads to what its commands build', async (name) => {
  const built = await (await serverForTest()).connect();
  for (const line of fixture('contents.txt').toString('latin1').trim().split('\n'))
    await built.call(...splitArguments(line));
  const { call } = await openOn(new SimulatedDisk({ [RDB]: fixture(name) }));
  expect(await call('DEBUG', 'DIGEST')).toBe(await built.call('DEBUG', 'DIGEST'));
  expect(await call('FCALL', 'answer', 0)).toBe(42);
  expect(await call('PEXPIRETIME', 'later')).toBe(4102444800000);
  expect(await call('XPENDING', 'events', 'workers')).toEqual([1, '1-1', '1-1', [['w1', '1']]]);
});

test.each([
  ['an array', rdbOf('\x1c\x01k\x01\x00\x00\x03\x01x', 'REDIS0014'), /an array .* in the key "k"/],
  ["a module's metadata", rdbOf('\xf3\x01', 'REDIS0013'), "a module's metadata on a key"],
  ['a newer Redis', rdbOf('', 'REDIS0015'), 'RDB version 15 is newer than 14'],
  ['a newer Valkey', rdbOf('', 'VALKEY081'), 'RDB version 81 is newer than 80'],
  ["a module's own data", rdbOf('\xf7\x81\x45\xe2\x52\x38\xdf\x91\x2c\x00'), "the module 'ReJSON-RL'"],
  ['a key that occurs twice', rdbOf('\x00\x01k\x01a\x00\x01k\x01b'), 'at offset 19: the key "k" occurs twice'],
  ['too many databases', rdbOf('\xfe\x10\x00\x01k\x01a'), "it uses database 16, but 'databases' is 16"],
  ['a library that does not load', rdbOf('\xf5\x02no'), 'a function library does not load'],
  ['nothing in it', Buffer.alloc(0), 'it is not an RDB file'],
])('a file with %s stops the start by name', async (_name, content, message) => {
  const disk = new SimulatedDisk({ [RDB]: content });
  await expect(openOn(disk)).rejects.toThrow(message);
  expect(Object.keys(disk.files)).toEqual([RDB]);
});

test("empty collections and Valkey's slot imports are passed over", () => {
  const records = readRecords(rdbOf('\xf3\x03job\x01\x05\x09\x02\x04none\x00\x00\x01k\x01v', 'VALKEY080'));
  expect(records.map(({ key }) => key)).toEqual(['k']);
});

test("Redis 7.4's field expiry is read", () => {
  const values = readRecords(fixture('redis-7.4-field-expiry.rdb')).map(({ value }) => value);
  expect(values.filter((value) => value.earliestExpiry > 0)).toHaveLength(1);
});

test('a file that is cut anywhere is refused', () => {
  const content = fixture('redis-7.4.rdb');
  for (let size = 0; size < content.length; size++) {
    expect(() => readRecords(content.subarray(0, size))).toThrow(expect.objectContaining({ fault: 'malformed' }));
  }
});

test('hints are skipped, expired keys are left out, and idle time and frequency are kept', async () => {
  const hints = '\xf4\x01\x02\x03\xfb\x80\x7f\xff\xff\xff\x00';
  const keys = '\xfd\x01\x00\x00\x00\x00\x03old\x01v\xf8\x43\xe8\x00\x04idle\x01v\xf9\x63\x00\x04used\x01v';
  const load = (request, settings) =>
    askAfterRestart(new SimulatedDisk({ [RDB]: rdbOf(hints + keys) }), request, settings);
  expect(await load(['DBSIZE'])).toBe(2);
  expect(await load(['OBJECT', 'IDLETIME', 'idle'])).toBeGreaterThanOrEqual(1000);
  expect(await load(['OBJECT', 'FREQ', 'used'], { 'maxmemory-policy': 'allkeys-lfu', 'lfu-decay-time': 0 })).toBe(99);
});

test('a source beyond any buffer is read in small pieces', () => {
  const sizes = [];
  const reader = new RdbReader({ size: 2 ** 40, read: (target) => sizes.push(target.fill(1).length) }, 2 ** 33);
  for (let left = 300_000; left > 0; left--) reader.string();
  expect(reader.offset).toBe(2 ** 33 + 600_000);
  expect(sizes).toEqual([262_144, 262_144, 262_144]);
});
