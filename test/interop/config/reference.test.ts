import { rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { SETTING_NAMES, settingOf } from '../../../src/config/settings.js';
import { startRedis, tempDir } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';
import { openServer } from '../../helpers/server.js';

const dir = tempDir();
let servers;
let clients;

beforeAll(async () => {
  servers = await Promise.all([startRedis(), openServer({ compat: 'redis-7.0', dir })]);
  clients = await Promise.all(servers.map(({ port }) => RawClient.connect(port)));
});
afterAll(async () => {
  await Promise.all(servers.map((server) => server.stop()));
  rmSync(dir, { recursive: true });
});

const both = (...args) => Promise.all(clients.map((client) => client.call(...args)));
const byName = (pairs) => Object.fromEntries(pairs.flatMap((name, at) => (at % 2 ? [] : [[name, pairs[at + 1]]])));

test("CONFIG GET has all of Redis's settings, with its defaults", async () => {
  const [redis, atomis] = (await both('CONFIG', 'GET', '*')).map(byName);
  expect(Object.keys(atomis).sort()).toEqual(Object.keys(redis).sort());
  const different = Object.keys(redis).filter((name) => redis[name] !== atomis[name]);
  expect(different.sort()).toEqual(['appendfsync', 'bind', 'dir', 'port', 'proto-max-bulk-len']);
});

/** Changing these would move or cut the test's own connection, or tests the machine rather than the setting. */
const UNTRIED =
  /^(compat|port|bind|requirepass|appendonly|maxclients|activedefrag|watchdog-period|oom-score-adj|proc-title-template|tls-.*)$/;
const VALUES = [
  '',
  'x',
  'YES',
  'no',
  '-1',
  '0',
  '5',
  '101',
  '2mb',
  '1 2',
  '1 2 3',
  '70000',
  '99999999999',
  'KEA',
  'now nosave',
  'allkeys-lfu',
];

test('CONFIG SET takes, refuses and prints values as Redis does', async () => {
  const differences = [];
  for (const name of SETTING_NAMES.filter((name) => !UNTRIED.test(name) && !settingOf(name).refusal)) {
    const [[, initial]] = await both('CONFIG', 'GET', name);
    for (const value of VALUES.filter((value) => name !== 'proto-max-bulk-len' || value.length < 10)) {
      const replies = await both('CONFIG', 'SET', name, value);
      const [redis, atomis] = (replies[0] === 'OK' ? await both('CONFIG', 'GET', name) : replies).map(String);
      if (redis !== atomis) differences.push({ name, value, redis, atomis });
    }
    await both('CONFIG', 'SET', name, initial);
  }
  expect(differences).toEqual([]);
});

test("DEBUG DIGEST equals Redis's for every type", async () => {
  const writes = [
    'SET string text EX 1000',
    'INCR counter',
    'SETBIT bits 100 1',
    'RPUSH list c a b',
    'SADD set 1 b c',
    'HSET hash a 1 b 2',
    'ZADD zset 0.1 a -inf b 1e30 c 7 d',
    'XADD stream 1-1 a 1 b 2',
    'XADD stream 2-0 c 3',
    'XADD stream 3-0 d 4',
    'XDEL stream 2-0',
    'PFADD counted a b',
    'SELECT 3',
    'DEBUG POPULATE 20 made 9',
  ];
  const seen = new Set();
  for (const write of writes) {
    await both(...write.split(' '));
    const [redis, atomis] = await both('DEBUG', 'DIGEST');
    expect(atomis, write).toBe(redis);
    const [ofRedis, ofAtomis] = await both('DEBUG', 'DIGEST-VALUE', write.split(' ')[1]);
    expect(ofAtomis, write).toEqual(ofRedis);
    seen.add(redis);
  }
  expect(seen.size).toBe(writes.length - 1);
});
