import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { SnapshotAborted } from '../../../src/node/persistence/snapshots.js';
import { sourceOfBuffer } from '../../../src/rdb/reader.js';
import { Deferred } from '../../../src/support/async.js';
import { generatedCommands, Random, requestFor, seedRequests } from '../../helpers/generators/index.js';
import { askAfterRestart, openOn, until } from './harness.js';
import { SimulatedDisk } from './simulated-disk.js';

const FILLER_KEYS = 12_000;
const WRITES = generatedCommands.filter((name) => !/^(b[lrz]|xread)/.test(name));

async function openInMemory() {
  const server = await openOn(undefined, { dir: '', appendonly: false });
  server.engine.clock.freeze(1_800_000_000_000);
  return server;
}

async function fill({ call }, fillerKeys) {
  for (const dbIndex of [2, 1, 0]) {
    await call('SELECT', dbIndex);
    for (const request of seedRequests()) await call(...request);
    await call('EVAL', "for i = 1, ARGV[1] do redis.call('set', 'filler:' .. i, i) end", 0, fillerKeys);
  }
}

function randomRequests(random) {
  const filler = () => `filler:${random.int(1, FILLER_KEYS * 1.1)}`;
  const write = () =>
    random.pick([
      () => requestFor(random, random.pick(WRITES)),
      () => [random.pick(['INCR', 'DEL', 'GET']), filler()],
      () => ['RENAME', filler(), filler()],
      () => ['MOVE', filler(), random.int(0, 3)],
      () => ['SELECT', random.int(0, 3)],
      () => (random.chance(0.02) ? ['FLUSHDB'] : ['SWAPDB', random.int(0, 3), random.int(0, 3)]),
    ])();
  if (random.chance(0.8)) return [write()];
  return [['MULTI'], ...random.some(1, 8, write), ['LSET', 'no-such-list', 0, 'x'], ['EXEC', 'ATOMIC']];
}

async function digestOfRdb(chunks) {
  const copy = await openInMemory();
  await copy.instance.dataset.loadFullSync(sourceOfBuffer(Buffer.concat(chunks)));
  return copy.call('DEBUG', 'DIGEST');
}

test.each([1, 2])('a snapshot is of one instant under writes, rollbacks, flushes and swaps (seed %i)', async (seed) => {
  const random = new Random(seed);
  const server = await openInMemory();
  await fill(server, FILLER_KEYS / 3);
  const disturb = async () => {
    for (let left = 150; left > 0; left--) for (const request of randomRequests(random)) await server.call(...request);
  };
  const snapshots = server.instance.dataset.snapshots;
  // One that is given up halfway must leave the keys fit for the next.
  const given = snapshots.take({ begin: () => ({}), write: () => Promise.reject(new Error('full')) });
  await expect(given.done).rejects.toThrow('full');
  await disturb();
  await until(() => !snapshots.isBusy);

  const digest = await server.call('DEBUG', 'DIGEST');
  const chunks = [];
  await snapshots.take({ begin: () => ({}), write: (chunk) => chunks.push(chunk) && disturb() }).done;
  expect(server.engine.stats.rollbacks).toBeGreaterThan(50);
  expect(await server.call('DEBUG', 'DIGEST')).not.toBe(digest);
  expect(await digestOfRdb(chunks)).toBe(digest);
});

test('huge values are written in short steps, as they were at the instant, while they and other keys change', async () => {
  const random = new Random(1);
  const server = await openInMemory();
  const grow = (at) => [
    ['HSET', 'hash', `field:${at}`, `value:${random.int(0, 1e9)}`],
    ['SADD', 'set', `some-member:${at}`],
    ['ZADD', 'zset', random.int(0, 1000), `member:${at}`],
    ['RPUSH', 'list', `some-element:${at}`],
    ['XADD', 'stream', '*', 'field', `some-value:${at}`],
    ['APPEND', 'string', `some-more-text:${at}`],
  ];
  const shrink = (at) => [
    ['HDEL', 'hash', `field:${at}`],
    ['SREM', 'set', `some-member:${at}`],
    ['ZPOPMIN', 'zset'],
    ['LSET', 'list', at, 'changed'],
    ['XDEL', 'stream', `1800000000000-${at}`],
    ['SETRANGE', 'string', at * 10, 'changed'],
    ['INCR', `counter:${at % 100}`],
    ['MOVE', `counter:${at % 50}`, 1],
  ];
  const send = (requests) => Promise.all(requests.map((request) => server.call(...request)));
  for (let at = 0; at < 30_000; at++) await send(at < 200 ? [...grow(at), ...shrink(at)] : grow(at));
  const digest = await server.call('DEBUG', 'DIGEST');
  const chunks = [];
  const bytesByTurn = [0];
  let isDone = false;
  void until(() => bytesByTurn.push(0) && isDone);
  const write = async (chunk) => {
    chunks.push(chunk);
    bytesByTurn[bytesByTurn.length - 1] += chunk.length;
    for (let left = 50; left > 0; left--) await send(random.pick([grow, shrink])(random.int(0, 29_999)));
  };
  await server.instance.dataset.snapshots.take({ begin: () => ({}), write }).done;
  isDone = true;
  expect(await digestOfRdb(chunks)).toBe(digest);
  expect(Math.max(...bytesByTurn)).toBeLessThan(300_000);
});

test('a snapshot that is asked for during a long script begins after it', async () => {
  const server = await openInMemory();
  const script = server.call('EVAL', "redis.call('incr', 'a') for i = 1, 3e7 do end redis.call('incr', 'b')", 0);
  await until(() => server.engine.unit.isSuspended);
  const chunks = [];
  await server.instance.dataset.snapshots.take({ begin: () => ({}), write: (chunk) => void chunks.push(chunk) }).done;
  await script;
  expect(await digestOfRdb(chunks)).toBe(await server.call('DEBUG', 'DIGEST'));
});

test('a stuck sink holds the walk and the queue back until it is aborted', async () => {
  const server = await openInMemory();
  const snapshots = server.instance.dataset.snapshots;
  const events = [];
  const sink = (name, written) => ({
    begin: () => events.push(`${name} begins`) && {},
    write: () => events.push(`${name} writes`) && written,
  });
  const stuck = snapshots.take(sink('stuck', new Deferred().promise));
  const next = snapshots.take(sink('next'));
  for (let turn = 0; turn < 20; turn++) await nextTurn();
  expect(events).toEqual(['stuck begins', 'stuck writes']);
  stuck.abort();
  await expect(stuck.done).rejects.toThrow(SnapshotAborted);
  await next.done;
  expect(events[2]).toBe('next begins');
});

test('a full sync refuses clients meanwhile, and the log starts over from it', async () => {
  const primary = await openInMemory();
  await fill(primary, 100);
  const chunks = [];
  const sink = { begin: () => ({ 'repl-offset': 77 }), write: (chunk) => void chunks.push(chunk) };
  await primary.instance.dataset.snapshots.take(sink).done;

  const disk = new SimulatedDisk();
  const replica = await openOn(disk);
  await replica.call('SET', 'old', 1);
  const loading = replica.instance.dataset.loadFullSync(sourceOfBuffer(Buffer.concat(chunks)));
  expect((await replica.call('GET', 'old')).message).toMatch(/^LOADING/);
  expect((await loading).aux.get('repl-offset')).toBe('77');
  expect(await askAfterRestart(disk.afterPowerCut(), ['MGET', 'old', 'filler:100'])).toEqual([null, '100']);
});
