import { expect, test } from 'vitest';
import { connected, infoOf } from '../../helpers/connected.js';

test('CONFIG SET changes all of its settings or none', async () => {
  const { call, engine } = await connected();
  expect(await call('CONFIG', 'SET', 'timeout', 5, 'maxmemory', 'lots')).toBeInstanceOf(Error);
  engine.settingsChanged.listen(() => {
    if (engine.settings.maxclients === 3) throw new Error('not three');
  });
  expect((await call('CONFIG', 'SET', 'timeout', 5, 'maxclients', 3)).message).toMatch(/ - not three$/);
  expect(await call('CONFIG', 'GET', 'timeout', 'maxclients')).toEqual(['timeout', '0', 'maxclients', '10000']);
});

test.each([
  ['no', /can't set protected config/],
  ['local', /^OK$/],
])('with enable-protected-configs %s', async (permission, reply) => {
  const { call } = await connected({ 'enable-protected-configs': permission });
  expect(String(await call('CONFIG', 'SET', 'dbfilename', 'other.rdb'))).toMatch(reply);
});

test('a setting with no effect is remembered, and named once', async () => {
  const { call, log } = await connected({ hz: 20 });
  await call('CONFIG', 'SET', 'hz', 30, 'list-max-ziplist-size', 4);
  await call('CONFIG', 'SET', 'list-max-listpack-size', 5);
  expect(await call('CONFIG', 'GET', 'list-max-ziplist-size')).toEqual(['list-max-ziplist-size', '5']);
  expect(log).toEqual(
    ['hz', 'list-max-listpack-size'].map((name) => `These settings have no effect in Atomis: ${name}.`),
  );
});

test('INFO counts what happened, until CONFIG RESETSTAT', async () => {
  const { call, client, port } = await connected();
  const steps = [
    'SET a x EX 100',
    'GET a',
    'GET b',
    'INCR a',
    'GET',
    'MULTI',
    'EXEC',
    'WATCH a',
    'DEL b a',
    'MULTI',
    'EXEC',
    'SET c 1',
  ];
  for (const step of steps) await call(...step.split(' '));
  expect(await infoOf(client, 'all')).toMatchObject({
    redis_version: '8.8.0',
    tcp_port: String(port),
    process_id: String(process.pid),
    loading: '0',
    role: 'master',
    connected_clients: '1',
    total_commands_processed: '11',
    keyspace_hits: '1',
    keyspace_misses: '1',
    transaction_commits: '1',
    transaction_aborts: '1',
    errorstat_ERR: 'count=2',
    cmdstat_get: expect.stringMatching(/^calls=2,.*,rejected_calls=1,failed_calls=0$/),
    cmdstat_incr: expect.stringMatching(/^calls=1,.*,rejected_calls=0,failed_calls=1$/),
    db0: 'keys=1,expires=0,avg_ttl=0,subexpiry=0',
  });
  await call('CONFIG', 'RESETSTAT');
  expect(Object.keys(await infoOf(client, 'commandstats', 'errorstats'))).toEqual(['cmdstat_config|resetstat']);
});

test('MONITOR shows scripts and transactions in order, and stops at RESET', async () => {
  const { call, connect } = await connected();
  const monitor = await connect();
  await monitor.call('MONITOR');
  const script = "redis.call('set', KEYS[1], 1)";
  const steps = [
    ['MULTI'],
    ['EVAL', script, 1, 'k'],
    ['SELECT', 1],
    ['EXEC'],
    ['CONFIG', 'GET', 'x'],
    ['AUTH', 'secret'],
    ['ECHO', '"\r\n\xff'],
  ];
  for (const step of steps) await call(...step);
  const lines = [];
  while (lines.length < 7)
    lines.push(
      (await monitor.next())
        .replace(/^\+\d+\.\d{6} /, '')
        .replace(/127[\d.:]+/, 'tcp')
        .trim(),
    );
  expect(lines).toEqual([
    '[0 tcp] "MULTI"',
    `[0 tcp] "EVAL" "${script}" "1" "k"`,
    '[0 lua] "set" "k" "1"',
    '[1 tcp] "SELECT" "1"',
    '[1 tcp] "EXEC"',
    '[1 tcp] "AUTH" "(redacted)"',
    '[1 tcp] "ECHO" "\\"\\r\\n\\xff"',
  ]);
  expect(await monitor.call('RESET')).toBe('RESET');
  await call('PING');
  expect(await monitor.call('ECHO', 'quiet')).toBe('quiet');
});

test('SLOWLOG keeps the latest entries, abridged and without passwords', async () => {
  const { call } = await connected({ 'slowlog-log-slower-than': 0, 'slowlog-max-len': 3 });
  await call('PING');
  await call('CONFIG', 'SET', 'timeout', 0, 'MasterAuth', 'secret');
  await call('ECHO', 'x'.repeat(130));
  await call('DEL', ...Array(40).fill('k'));
  expect((await call('SLOWLOG', 'GET', -1)).map(([id, , , args]) => [id, args])).toEqual([
    [3, ['DEL', ...Array(30).fill('k'), '... (10 more arguments)']],
    [2, ['ECHO', `${'x'.repeat(128)}... (2 more bytes)`]],
    [1, ['CONFIG', 'SET', 'timeout', '0', 'MasterAuth', '(redacted)']],
  ]);
});

test('a slow command shows in SLOWLOG and LATENCY', async () => {
  const { call } = await connected({ 'latency-monitor-threshold': 10 });
  await call('DEBUG', 'SLEEP', 0.02);
  expect((await call('SLOWLOG', 'GET')).map((entry) => entry[3])).toEqual([['DEBUG', 'SLEEP', '0.02']]);
  const [[event, , latestMs]] = await call('LATENCY', 'LATEST');
  expect([event, latestMs >= 19]).toEqual(['command', true]);
  expect(await call('LATENCY', 'RESET', 'command', 'other')).toBe(1);
});

test('MEMORY USAGE follows the size of a value', async () => {
  const { call } = await connected();
  await call('RPUSH', 'list', 'a');
  const before = await call('MEMORY', 'USAGE', 'list');
  await call('RPUSH', 'list', 'x'.repeat(10_000));
  expect((await call('MEMORY', 'USAGE', 'list', 'SAMPLES', 0)) - before).toBeCloseTo(10_000, -3);
});

test('DEBUG is off by default', async () => {
  const { call } = await connected({ 'enable-debug-command': 'no' });
  expect((await call('DEBUG', 'SLEEP', 0)).message).toMatch(/^ERR DEBUG command not allowed/);
});
