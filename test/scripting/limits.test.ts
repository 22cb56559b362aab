import { expect, test } from 'vitest';
import { embeddedForTest, send } from '../helpers/embedded.js';

test.each([
  ['recursion', 'local function f() return 1 + f() end return f()', /user_script:1: stack overflow/],
  ['string.rep', "return ('x'):rep(2^31 - 1)", /not enough memory/],
  ['deep JSON', "return cjson.decode(('['):rep(100000))", /too many nested/],
  ['an error table with no message', 'error({})', /^ERR unknown error script: /],
  [
    'a reply that repeats one large string',
    "local s, t = ('x'):rep(2^24), {} for i = 1, 99 do t[i] = s end return t",
    /^OOM not enough memory/,
  ],
  ['an endless #! line', `#!lua flags=${','.repeat(70_000)}\n`, /Invalid script shebang/],
  ['a change to a library', 'string.rep = nil', /readonly table/],
  ['a change to the string metatable', "getmetatable('').__index = {}", /readonly table/],
])('%s ends in an error, and the server lives', async (_name, source, message) => {
  const { a } = await embeddedForTest();
  expect((await send(a, ['EVAL', source, 0])).message).toMatch(message);
  expect(await a.call('EVAL', "return ('a'):rep(2)", 0)).toBe('aa');
});

test('a reply that holds itself twice ends at the depth limit', async () => {
  const { a } = await embeddedForTest();
  let reply = await a.call('EVAL', 'local t = {} t[1] = t t[2] = t return t', 0);
  while (Array.isArray(reply)) reply = reply[0];
  expect(reply.message).toBe('ERR reached lua stack limit');
});

test('the cache keeps the 500 EVAL scripts used last, and all from SCRIPT LOAD', async () => {
  const { a } = await embeddedForTest();
  const shaOf = (source) => a.call('EVAL', 'return redis.sha1hex(ARGV[1])', 0, source);
  const [loaded, used, unused] = [
    await a.call('SCRIPT', 'LOAD', 'return -1'),
    await shaOf('return 0'),
    await shaOf('return 1'),
  ];
  for (let index = 0; index < 600; index++) await send(a, ['EVAL', `return ${index}`, 0], ['EVALSHA', used, 0]);
  expect(await a.call('SCRIPT', 'EXISTS', loaded, used, unused)).toEqual([1, 1, 0]);
});

test('long scripts of one length are told apart, and SCRIPT LOAD keeps one that EVAL brought', async () => {
  const { a } = await embeddedForTest();
  const long = (digit) => `--${'x'.repeat(20_000)}\nreturn ${digit}`;
  for (const digit of [1, 2, 1, 2]) expect(await a.call('EVAL', long(digit), 0)).toBe(digit);
  const loaded = await a.call('SCRIPT', 'LOAD', long(1));
  for (let index = 0; index < 500; index++) await a.call('EVAL', `return ${index}`, 0);
  expect(await a.call('EVALSHA', loaded, 0)).toBe(1);
  expect(await a.call('INFO')).toMatch(/number_of_cached_scripts:501\r.*evicted_scripts:1\r/s);
});

test("scripts can use Valkey's name for the redis table only under Valkey", async () => {
  const request = ['EVAL', "return server.call('ECHO', 'hi')", 0];
  const [valkey, redis] = [await embeddedForTest({ compat: 'valkey-9' }), await embeddedForTest()];
  expect(await send(valkey.a, request)).toBe('hi');
  expect((await send(redis.a, request)).message).toMatch(/nonexistent global variable 'server'/);
});

test('what a script logs stays on one line', async () => {
  const lines = [];
  const { a } = await embeddedForTest({ log: (_level, line) => lines.push(line) });
  await a.call('EVAL', "redis.log(redis.LOG_WARNING, 'a\\nb', 2)", 0);
  expect(lines).toEqual(['a\\nb 2']);
});
