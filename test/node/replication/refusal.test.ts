// What a replica, or a start from a log, does with a command that it cannot apply.
import { describe, expect, test } from 'vitest';
import { encodeRequest } from '../../helpers/raw-client.js';
import { askAfterRestart, openOn } from '../persistence/harness.js';
import { SimulatedDisk } from '../persistence/simulated-disk.js';
import { asking, FULL_RESYNC, following, logged, measured, recordPauses, snapshotAfter } from './following.js';
import { atomisNode, eventually, LIBRARY, skipSeconds } from './nodes.js';
import { dial, encode, fakePrimary, PRIMARY_ID } from './wire.js';

const script = (source) => encodeRequest(['EVAL', `redis.call('incr', 'n') ${source}`, 0]);

const FAULTS = [
  ['an unknown command', encode('NEWCOMMAND h secret'), /unknown command 'NEWCOMMAND'/],
  ['an unknown subcommand', encode('XGROUP NEW s g'), /unknown subcommand 'NEW'/],
  ['an unknown option', encode('SET text secret NEWOPTION a'), /syntax error/],
  ['a wrong arity', encode('INCR n 2'), /wrong number of arguments/],
  ['a wrong type', encode('LPUSH text secret'), /WRONGTYPE/],
  ['a database too many', encode('SELECT 99'), /out of range/],
  ['an unknown script', encode(`EVALSHA ${'0'.repeat(40)} 0`), /NOSCRIPT/],
  ['a script with an unknown command', script("redis.call('newcommand', 'h')"), /Unknown Redis command/],
  ['a script with an unknown option', script("redis.call('set', 'a', 1, 'newoption', 2)"), /syntax error/],
];

const OTHER_WRITES =
  encode('INCR n', 'PUBLISH news 1', 'SELECT 1', 'SET other 1', 'SELECT 0') +
  encodeRequest(['FUNCTION', 'LOAD', LIBRARY]) +
  script('');

const PLACES = {
  alone: (fault) => fault,
  'in a transaction': (fault) => encode('MULTI') + OTHER_WRITES + fault + encode('FLUSHALL', 'EXEC'),
};

const GOOD = encode('SET text a', 'SET n 1');
const GOOD_OFFSET = 1000 + GOOD.length;

describe.each(Object.keys(PLACES))('%s', (place) => {
  test.each(FAULTS)('%s is not applied, acknowledged, logged or passed on', async (_name, fault, reason) => {
    const { primary, replica, link } = await following();
    const next = dial(replica, `PSYNC ${PRIMARY_ID} 1001`);
    expect(await next.line()).toBe('+CONTINUE');
    const effects = [];
    replica.engine.unit.effectsCommitted.listen((all) => effects.push(...all.map(({ args }) => args.join(' '))));
    recordPauses(replica);

    link.write(GOOD + PLACES[place](fault) + encode('SET after 1', 'REPLCONF GETACK *'));
    await replica.shows({ master_link_status: 'down', master_link_down_reason: expect.stringMatching(reason) });
    await link.closed;
    expect((await primary.accept()).request).toBe(`PSYNC ${PRIMARY_ID} ${GOOD_OFFSET + 1}`);
    for (const offset of link.received.match(/\d{4}/g) ?? []) expect(Number(offset)).toBeLessThanOrEqual(GOOD_OFFSET);
    expect(await replica.call('MGET', 'text', 'n', 'after')).toEqual(['a', '1', null]);
    expect(await replica.call('FUNCTION', 'LIST')).toEqual([]);
    const info = await replica.info();
    expect([info.slave_repl_offset, info.db1]).toEqual([`${GOOD_OFFSET}`, undefined]);
    expect(effects).toEqual(['SET text a', 'SET n 1']);
    expect([await next.take(GOOD.length), next.received]).toEqual([GOOD, '']);
    await logged(replica, reason);
    expect(replica.log.join() + info.master_link_down_reason).not.toContain('secret');
  });

  test.each(FAULTS)('%s in a log stops the start, and changes no file', async (_name, fault, reason) => {
    const files = { '/data/appendonly.aof': GOOD + PLACES[place](fault) + encode('SET after 1') };
    const disk = new SimulatedDisk(files);
    await expect(openOn(disk)).rejects.toThrow(reason);
    expect(disk.files).toEqual(files);
  });
});

test('a refused command is tried ever less often, with the link down, until it can be applied', async () => {
  const { primary, replica, link } = await following({ 'replica-read-only': false });
  const pauses = recordPauses(replica);
  await replica.call('SET', 'list', 'in the way');
  const push = encode('RPUSH list a');
  link.write(push);
  for (let round = 0; round < 6; round++) {
    const again = await primary.accept();
    again.write('+CONTINUE\r\n');
    expect(await again.command()).toBe('REPLCONF ACK 1000');
    expect(await replica.info()).toMatchObject({ master_link_status: 'down' });
    again.write(push);
  }
  const last = await primary.accept();
  expect(pauses).toEqual([2000, 4000, 8000, 16_000, 32_000, 60_000, 60_000]);
  await replica.call('DEL', 'list');
  last.write(`+CONTINUE\r\n${push}`);
  await replica.shows({ master_link_status: 'up', slave_repl_offset: `${1000 + push.length}` });
  expect(await replica.info()).not.toHaveProperty('master_link_down_reason');

  skipSeconds(replica, 60);
  last.write(encode('NEWER'));
  await eventually(() => expect(pauses.slice(7)).toEqual([2000]));
});

test.each([
  ['refused', (snapshot) => measured(snapshot.replace('0010', '0099')), /version 99/],
  ['followed by a refused command', (snapshot) => measured(snapshot) + encode('NEWER'), /NEWER/],
  ['followed by no commands at all', (snapshot) => `${measured(snapshot)}*1\r\n:1\r\n`, /cannot be read/],
])('a snapshot that is %s is asked for ever less often', async (_name, spoil, reason) => {
  let { primary, replica, link } = await asking();
  const pauses = recordPauses(replica);
  const answer = FULL_RESYNC + spoil(await snapshotAfter());
  for (let round = 0; round < 3; round++) {
    link.write(answer);
    link = await primary.accept();
  }
  expect(pauses).toEqual([2000, 4000, 8000]);
  expect((await replica.info()).master_link_down_reason).toMatch(reason);
});

test("the primary's bytes cannot add a line to INFO", async () => {
  const { replica, link } = await following();
  link.write(encodeRequest(['x\r\nrole:master']));
  await replica.shows({ master_link_down_reason: expect.stringContaining('role:master'), role: 'slave' });
});

test('INFO does not repeat the greeting of a service that is no primary', async () => {
  const service = await fakePrimary();
  const replica = await atomisNode({ replicaof: { host: '127.0.0.1', port: service.port } });
  (await service.next()).write('220 private mail server\r\n');
  await replica.shows({
    master_link_down_reason: "the primary answered PING with something other than Redis's protocol",
  });
});

test('a replica with a log does not have the refused transaction after a restart', async () => {
  const [primary, disk] = [await fakePrimary(), new SimulatedDisk()];
  const replica = await openOn(
    disk,
    { replicaof: { host: '127.0.0.1', port: primary.port } },
    { monotonicMs: () => 0 },
  );
  const link = await primary.accept();
  link.write(FULL_RESYNC + measured(await snapshotAfter()) + GOOD + encode('MULTI', 'INCR n', 'INCR text', 'EXEC'));
  await logged(replica, /cannot be applied/);
  await replica.close();
  expect(await askAfterRestart(disk, ['GET', 'n'])).toBe('1');
});

describe('what Atomis logs can be applied', () => {
  async function expectSameAfterRestart(server, disk) {
    const digest = await server.call('DEBUG', 'DIGEST');
    await server.close();
    expect(await askAfterRestart(disk, ['DEBUG', 'DIGEST'])).toBe(digest);
  }

  test('PFDEBUG, which is for administrators and writes', async () => {
    const disk = new SimulatedDisk();
    const server = await openOn(disk);
    await server.call('PFADD', 'h', 'a');
    expect(await server.call('PFDEBUG', 'TODENSE', 'h')).toBe(1);
    await expectSameAfterRestart(server, disk);
  });

  test('a PFADD that meets damage after it has added', async () => {
    const disk = new SimulatedDisk();
    const server = await openOn(disk);
    // Its one run covers only the first half of the registers.
    await server.call('SET', 'h', Buffer.from(`HYLL\x01${'\0'.repeat(11)}\x5f\xff`, 'latin1'));
    const added = [];
    for (const element of 'abcdefghij') {
      await server.call('COPY', 'h', 'probe', 'REPLACE');
      added[(await server.call('PFADD', 'probe', element)) === 1 ? 0 : 1] = element;
    }
    expect((await server.call('PFADD', 'h', ...added)).message).toMatch(/^INVALIDOBJ/);
    expect(await server.call('STRLEN', 'h')).toBeGreaterThan(18);
    await expectSameAfterRestart(server, disk);
  });
});
