// What a comparison with a real server cannot show: time that passes, the log's words, and replicas.
import { describe, expect, onTestFinished, test } from 'vitest';
import { inMemorySettings } from '../../src/config/settings.js';
import { createEngine } from '../../src/create-engine.js';
import { DETACHED_LINK } from '../../src/engine/detached-link.js';
import { nodePlatform } from '../../src/node/instance/platform.js';
import { embeddedForTest, send } from '../helpers/embedded.js';

const NOW_MS = 1_800_000_000_000;

// By default no time passes inside a slice of active expiry, however busy the machine is.
function open(compat = 'redis-8.8', platform = { monotonicMs: () => 0 }) {
  const engine = createEngine({ ...nodePlatform(() => {}), ...platform }, { ...inMemorySettings(), compat });
  onTestFinished(() => engine.close());
  engine.clock.freeze(NOW_MS);
  const log = [];
  engine.unit.effectsCommitted.listen((effects) => log.push(...[...effects].map(({ args }) => args.join(' '))));
  const connect = (kind) => {
    const client = engine.connect(DETACHED_LINK, kind);
    return (lines) =>
      lines
        .split('; ')
        .map((line) => engine.dispatcher.execute(client, line.split(' ')))
        .at(-1);
  };
  return { engine, log, connect, run: connect(), pass: (ms) => engine.clock.freeze(NOW_MS + ms) };
}

describe.each(['redis-7.4', 'redis-8.8', 'valkey-9'])('under %s', (compat) => {
  const SET_UP = 'HSET h a 1 b 2; HPEXPIRE h 100 FIELDS 1 a';

  test('active expiry removes a field, logs that, and trips a watch', () => {
    const { engine, run, log, pass } = open(compat);
    run(`${SET_UP}; WATCH h`);
    pass(100);
    engine.activeExpiry.run();
    expect(run('HLEN h')).toBe(2);
    pass(101);
    engine.activeExpiry.run();
    expect(run('MULTI; HLEN h; EXEC')).not.toEqual([1]);
    expect([run('HLEN h'), log.at(-1), engine.stats.expiredFields]).toEqual([1, 'HDEL h a', 1]);
  });

  test('a replica hides a field that has expired, and leaves it for its primary to delete', () => {
    const { engine, run, connect, pass } = open(compat);
    run(SET_UP);
    engine.store.deletesExpired = false;
    pass(101);
    engine.activeExpiry.run();
    const reads = ['HGET h a', 'HKEYS h', 'HRANDFIELD h -3', 'HSCAN h 0 NOVALUES', 'HTTL h FIELDS 1 a', 'HLEN h'];
    expect(reads.map(run)).toEqual([null, ['b'], ['b', 'b', 'b'], ['0', ['b']], [-2], 2]);
    expect(connect('primary')('HINCRBY h a 1; HPERSIST h FIELDS 1 a')).toEqual([1]);
    expect(run('HGET h a')).toBe('2');
  });

  test('a rollback brings back a field that expired inside it', () => {
    const { engine, run, log, pass } = open(compat);
    run(SET_UP);
    pass(101);
    log.length = 0;
    expect(run('MULTI; HINCRBY h a 5; SELECT none; EXEC ATOMIC').code).toBe('EXECABORT');
    expect(log).toEqual([]);
    engine.activeExpiry.run();
    expect([log, run('HKEYS h')]).toEqual([['HDEL h a'], ['b']]);
  });

  test('COPY, RENAME, MOVE and SWAPDB carry the times along', () => {
    const { engine, run, pass } = open(compat);
    run(`${SET_UP}; COPY h copy; RENAME h renamed; MOVE copy 1; SWAPDB 1 2`);
    pass(101);
    engine.activeExpiry.run();
    expect([run('HLEN renamed'), run('SELECT 2; HLEN copy'), engine.store.hasFieldExpiry]).toEqual([1, 1, false]);
  });

  test('it replays what any of the servers logs', () => {
    const { connect, run } = open(compat);
    connect('replay')(
      `HSETEX h NX EX 5 PXAT ${NOW_MS + 1} FIELDS 2 a 1 b 2; HSETEX h FIELDS 1 a 3 KEEPTTL; HPEXPIREAT h ${2 ** 50} XX GT FIELDS 1 b`,
    );
    expect([run('HPEXPIRETIME h FIELDS 2 a b'), run('HGET h a')]).toEqual([[NOW_MS + 1, 2 ** 50], '3']);
  });
});

test.for([
  ['HINCRBYFLOAT h b 0.5', 'HSET h b 2.5'],
  ['HINCRBYFLOAT h a 0.5', `HSET h a 1.5; HPEXPIREAT h ${NOW_MS + 100} FIELDS 1 a`],
  ['HSETEX h FXX FIELDS 1 b 3', 'HSET h b 3'],
  ['HSETEX h KEEPTTL FIELDS 2 a 3 c 4', `HSET h a 3; HPEXPIREAT h ${NOW_MS + 100} FIELDS 1 a; HSET h c 4`],
  ['HSETEX h PX 5 FIELDS 1 c 3', `HSET h c 3; HPEXPIREAT h ${NOW_MS + 5} FIELDS 1 c`],
  ['HGETDEL h FIELDS 2 b none', 'HDEL h b'],
  ['HGETEX h PERSIST FIELDS 1 a', 'HPERSIST h FIELDS 1 a'],
  ['HEXPIRE h 0 FIELDS 1 b', 'HDEL h b'],
  ['SET k 2 IFEQ 1 KEEPTTL GET', 'SET k 2 KEEPTTL'],
  ['DELEX k IFNE 2', 'DEL k'],
  ['MSETEX 2 k 1 l 2 PX 5', `SET k 1 PXAT ${NOW_MS + 5}; SET l 2 PXAT ${NOW_MS + 5}`],
  ['INCREX k BYINT 9 UBOUND 5 SATURATE', 'SET k 5 KEEPTTL'],
])('%s is logged with the oldest commands', ([request, effects]) => {
  const { run, log } = open();
  run('HSET h a 1 b 2; HPEXPIRE h 100 FIELDS 1 a; SET k 1');
  log.length = 0;
  run(request);
  expect(log.join('; ')).toBe(effects);
});

test.for([
  ['one hash', (at) => `h PX 1 FIELDS 1 f${at} v`],
  ['many hashes', (at) => `h${at} PX 1 FIELDS 1 f v`],
])('the fields of %s expire in slices, each followed soon by the next', ([, argsAt]) => {
  const timers = [];
  let elapsedMs = 0;
  const setTimer = (run, _delayMs, repeats) => {
    if (!repeats) timers.push(run);
    return () => {};
  };
  const { engine, run, pass } = open('redis-8.8', { monotonicMs: () => (elapsedMs += 0.5), setTimer });
  for (let at = 0; at < 9000; at++) run(`HSETEX ${argsAt(at)}`);
  pass(2);
  timers.length = 0;
  engine.activeExpiry.run();
  expect(engine.stats.expiredFields).toBeLessThan(9000);
  while (timers.length > 0) timers.pop()();
  expect([engine.stats.expiredFieldsActively, run('DBSIZE')]).toEqual([9000, 0]);
});

test('the test clock expires fields, which subscribers and tracking clients hear of', async () => {
  const { db, a, b } = await embeddedForTest();
  db.clock.freeze();
  const heard = [];
  b.onMessage(({ channel, text }) => heard.push(`${channel} ${text}`));
  await send(a, 'HSETEX h PX 100 FIELDS 1 f v', 'CONFIG SET notify-keyspace-events Khg');
  await send(a, `CLIENT TRACKING ON REDIRECT ${await send(b, 'CLIENT ID')}`, 'HGET h f');
  await send(b, 'SUBSCRIBE __keyspace@0__:h __redis__:invalidate');
  db.clock.advance(101);
  expect(await send(a, 'DBSIZE')).toBe(0);
  await expect
    .poll(() => heard.sort())
    .toEqual(['__keyspace@0__:h del', '__keyspace@0__:h hexpired', '__redis__:invalidate h']);
});
