import { describe, expect, it } from 'vitest';
import { createEngine } from '../../src/create-engine.js';
import { nodePlatform } from '../../src/node/instance/platform.js';
import { ErrorReply } from '../../src/protocol/reply.js';
import { generatedCommands, Random, requestFor, seedRequests } from '../helpers/generators/index.js';

const NOW_MS = 1_700_000_000_000;
const KEYS = ['zset', 'lex', 'geo', 'stream'].flatMap((kind) => [0, 1, 2, 3].map((at) => `${kind}:${at}`));
const COMMANDS = generatedCommands.filter((name) => /^(b?z|geo|x)/.test(name));

/** An engine whose clock stands still, with one connection and the log of its effects. */
function open({ kind = 'normal', heap = undefined } = {}) {
  const engine = createEngine({ ...nodePlatform(() => {}), nowMs: () => NOW_MS, heap, collectGarbage() {} });
  const log = [];
  engine.unit.effectsCommitted.listen((effects) => log.push(...effects.map(({ args }) => args)));
  const client = engine.connect({ complete() {}, send() {}, close() {} }, kind);
  const run = (args) => engine.dispatcher.execute(client, args);
  return { engine, log, run, call: (line) => run(line.split(' ')) };
}

function stateOf({ call }) {
  const describeKey = (key) => [call(`ZRANGE ${key} 0 -1 WITHSCORES`), call(`XINFO STREAM ${key} FULL COUNT 0`)];
  return JSON.stringify(KEYS.map(describeKey), (_, value) => (typeof value === 'bigint' ? `${value}` : value));
}

/** Runs the requests in a transaction, where none of them blocks. */
function transact({ call, run }, requests) {
  call('MULTI');
  for (const request of requests) run(request);
  call('EXEC');
}

const someRequests = (random, count) => random.some(count, count, () => requestFor(random, random.pick(COMMANDS)));

describe('the log', () => {
  const GROUP = ['XADD s 1 a 1', 'XADD s 2 a 2', 'XGROUP CREATE s g 0'];
  const claim = (consumer, count) =>
    `XCLAIM s g ${consumer} 0 1-0 TIME ${NOW_MS} RETRYCOUNT ${count} FORCE JUSTID LASTID 1-0`;
  const READ = 'XREADGROUP GROUP g c COUNT 1 STREAMS s >';

  it.each([
    [[], 'XADD s MAXLEN ~ 9 * a 1', [`XADD s MAXLEN = 1 ${NOW_MS}-0 a 1`]],
    [[], 'XADD s MINID ~ 3 LIMIT 7 5-* a 1', ['XADD s MINID = 5-0 LIMIT 7 5-0 a 1']],
    [GROUP, 'XTRIM s MAXLEN ~ 1', []],
    [GROUP, READ, [claim('c', 1), 'XGROUP SETID s g 1-0 ENTRIESREAD 1']],
    [[...GROUP, READ], 'XACKDEL s g ACKED IDS 2 1 2', ['XACK s g 1-0', 'XDEL s 1-0']],
    [[...GROUP, READ], 'XDELEX s DELREF IDS 2 1 9', ['XACK s g 1-0', 'XDEL s 1-0']],
    [[...GROUP, READ], 'XTRIM s MINID ~ 2 DELREF', ['XACK s g 1-0', 'XTRIM s MAXLEN = 1']],
    [GROUP, 'XADD s KEEPREF MAXLEN 1 3 a 3', ['XADD s MAXLEN 1 3 a 3']],
    [['XADD s IDMP p m * a 1'], 'XADD s IDMP p m * a 1', [`XADD s IDMP p m ${NOW_MS}-0 a 1`]],
    [[...GROUP, READ], 'XREADGROUP GROUP g c STREAMS s 0', [claim('c', 2)]],
    [[...GROUP, READ], 'XAUTOCLAIM s g d 0 -', [claim('d', 2)]],
    [
      GROUP,
      'XREADGROUP GROUP g c NOACK STREAMS s >',
      ['XGROUP CREATECONSUMER s g c', 'XGROUP SETID s g 2-0 ENTRIESREAD 2'],
    ],
    [['ZADD z 1 a 2 b'], 'BZPOPMAX y z 0', ['ZPOPMAX z']],
    [['ZADD z 1 a 2 b'], 'ZMPOP 1 z MIN COUNT 5', ['ZPOPMIN z 2']],
    [[], 'GEOADD g CH 13.361389 38.115556 a', ['zadd g CH 3479099956230698 a']],
  ])('after %j, has %s as %j', (setUp, line, logged) => {
    const { call, log } = open();
    for (const earlier of setUp) call(earlier);
    log.length = 0;
    call(line);
    expect(log.map((args) => args.join(' '))).toEqual(logged);
  });

  it.each([1, 2, 3, 4])('rebuilds every value, group and lag from the commands of seed %i', (seed) => {
    const random = new Random(seed);
    const [original, copy] = [open(), open({ kind: 'replay' })];
    transact(original, seedRequests({ large: seed === 1 }));
    for (let round = 0; round < 25; round++) {
      transact(original, someRequests(random, 20));
      expect(original.log.splice(0).filter((args) => copy.run(args) instanceof ErrorReply)).toEqual([]);
      expect(stateOf(copy)).toBe(stateOf(original));
    }
  });
});

it.each([1, 2, 3, 4])('a rollback undoes the commands of seed %i', (seed) => {
  const random = new Random(seed);
  const server = open();
  const { unit, store, dispatcher, commands } = server.engine;
  const scripted = server.engine.connect({}, 'script');
  transact(server, seedRequests({ large: seed === 1 }));
  for (let round = 0; round < 25; round++) {
    const before = [stateOf(server), store.usedBytes];
    dispatcher.runUnit(() => {
      const savepoint = unit.savepoint();
      for (const args of someRequests(random, 30)) dispatcher.call(scripted, commands.resolve(args), args);
      unit.rollBack(savepoint);
    });
    expect([stateOf(server), store.usedBytes]).toEqual(before);
    transact(server, someRequests(random, 10));
  }
});

it('a scan of a large sorted set meets every member that stays', () => {
  const { call } = open();
  for (let at = 0; at < 1000; at++) call(`ZADD z ${at} m${at}`);
  const scores = new Map();
  let cursor = '0';
  do {
    const [next, found] = call(`ZSCAN z ${cursor} COUNT 20`);
    for (let at = 0; at < found.length; at += 2) scores.set(found[at], found[at + 1]);
    call('ZPOPMIN z 5');
    cursor = next;
  } while (cursor !== '0');
  const staying = call('ZRANGE z 0 -1');
  expect(staying.length).toBeGreaterThan(500);
  expect(staying.map((member) => `m${scores.get(member)}`)).toEqual(staying);
});

it('refuses a sample that cannot fit in memory', () => {
  const { call } = open();
  call('ZADD z 1 a');
  expect(call('ZRANDMEMBER z -4000000000 WITHSCORES').message).toMatch(/out of range/);
});

it('refuses a large result when the heap has no room for it, and changes nothing', () => {
  const usage = { usedBytes: 0, limitBytes: 2 ** 30, externalBytes: 0, machineBytes: 2 ** 32 };
  const { call } = open({ heap: () => usage });
  for (let at = 1; at <= 5000; at++) for (const line of [`ZADD z ${at} m${at}`, `XADD s ${at} a 1`]) call(line);
  call('XGROUP CREATE s g 0');
  usage.usedBytes = usage.limitBytes * 0.9;
  const reads = ['XRANGE s - +', 'XREAD COUNT 3000 STREAMS s s 0 0', 'XREADGROUP GROUP g c COUNT 3000 STREAMS s s > >'];
  for (const line of ['ZRANGE z 0 -1', 'ZUNION 1 z', ...reads]) expect(call(line).code, line).toBe('OOM');
  expect([call('XPENDING s g')[0], call('ZRANGE z 0 1')]).toEqual([0, ['m1', 'm2']]);
});

it.each([
  ['XREADGROUP COUNT 1 GROUP streams c STREAMS a b > >', ['a', 'b']],
  ['GEORADIUS g 0 0 1 m STORE first STORE last', ['g', 'first', 'last']],
  ['GEORADIUSBYMEMBER g store 1 m', ['g']],
])('finds every key of %s', (line, keys) => {
  const args = line.split(' ');
  const uses = open().engine.commands.resolve(args).findKeys(args);
  expect(uses.map(({ index }) => args[index])).toEqual(keys);
});
