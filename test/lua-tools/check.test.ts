import { describe, expect, test } from 'vitest';
import { checkLua } from '../../src/lua-tools/check.js';
import { RULES } from '../../src/lua-tools/problems.js';

const found = (source, compat?) => checkLua(source, compat).map(({ line, rule }) => `${line} ${rule}`);
const library = (body) => `#!lua name=lib\n${body}`;
const registered = (body, flags = '', before = '') =>
  library(
    `${before} redis.register_function{function_name='f', flags={${flags}}, callback=function(k, a) ${body} end}`,
  );
const GET = "local v = redis.call('GET', KEYS[1]) ";
const SET = "redis.call('SET', KEYS[1], 1) ";
const FAIL = "return redis.error_reply('no') ";

/** A rule, a source whose last line trips it, and a twin that trips nothing. */
const TWINS = [
  ['syntax', 'local a\nif a != 1 then end', 'local a\nif a ~= 1 then end'],
  ['header', '#!lua flags=no-writes', '#!lua flags=no-writes\n'],
  ['header', registered('', "'no-write'"), registered('', "'no-writes'")],
  ['unknown-global', 'local total = 1\nreturn totl', 'local total = 1\nreturn total'],
  ['unknown-global', '#!lua\nreturn io', '#!lua\nreturn cjson'],
  ['unknown-global', registered('return KEYS[1]'), registered('return k[1]')],
  ['unknown-global', registered('', '', 'local e = cjson.encode'), registered('local e = cjson.encode')],
  ['sets-global', 'total = 1 return total', 'local total = 1 return total'],
  ['sets-global', 'function f() end', 'local function f() end'],
  ['unknown-function', 'return table.unpack({})', 'if table.unpack then return table.unpack({}) end'],
  ['unknown-function', registered('', '', "redis.call('PING')"), registered("redis.call('PING')")],
  ['unknown-command', "redis.call('GETT', KEYS[1])", "redis.call('get', KEYS[1])"],
  ['unknown-command', "local c = redis.call c('NO')", "local c = redis.call c = pcall c('NO')"],
  ['unknown-command', "local n = 'NO' redis.call(n)", "local n = 'NO' n = 'PING' redis.call(n)"],
  ['unknown-command', "redis.call('OBJECT', 'NO', KEYS[1])", "redis.call('OBJECT', ARGV[1], KEYS[1])"],
  ['unknown-command', "redis.pcall('JSONSET', KEYS[1])", "redis.pcall('JSON.SET', KEYS[1])"],
  ['barred-command', "redis.call('MULTI')", "local redis = {call = type} redis.call('MULTI')"],
  ['argument-count', "redis.call('SET', KEYS[1])", "redis.call('SET', unpack(KEYS))"],
  ['argument-count', "redis.call('GET', KEYS[1], tostring(1))", "redis.call('GET', KEYS[1], unpack(ARGV))"],
  ['argument-count', "redis.call('HSET', KEYS[1], 'a', 1, 'b')", "redis.call('HSET', KEYS[1], 'a', 1, 'b', 2)"],
  ['no-writes', `#!lua flags=no-writes\n${SET}`, `#!lua flags=allow-oom\n${SET}`],
  ['no-writes', registered("redis.call('DEL', k[1])", "'no-writes'"), registered("redis.call('DEL', k[1])")],
  [
    'no-writes',
    registered('drop(k[1])', "'no-writes'", "local function drop(key) redis.call('DEL', key) end"),
    registered('', "'no-writes'", "local function drop(key) redis.call('DEL', key) end"),
  ],
  ['undeclared-key', "redis.call('GET', 'stock')", "redis.call('ECHO', 'stock')"],
  ['undeclared-key', "local k = KEYS[1] .. ':a' redis.call('GET', k)", "local k = KEYS[1] redis.call('GET', k)"],
  ['undeclared-key', "redis.call('MSET', KEYS[1], 1, ARGV[1], 2)", "redis.call('MSET', KEYS[1], ARGV[1], KEYS[2], 2)"],
  ['undeclared-key', registered("redis.call('GET', a[1])"), registered("redis.call('GET', k[1])")],
  ['nil-reply', `${GET} if v == nil then v = 0 end`, `${GET} if v == false then v = 0 end`],
  ['nil-reply', `${GET} return nil ~= v`, `redis.setresp(3) ${GET} return nil ~= v`],
  ['nil-reply', `${GET} return v == nil`, `${GET} v = tonumber(v) return v == nil`],
  ['nil-reply', "return redis.call('MGET', KEYS[1])[1] == nil", "return redis.call('HVALS', KEYS[1])[1] == nil"],
  ['string-number', `${GET} return v < 5`, `${GET} return tonumber(v) < 5`],
  ['string-number', "return redis.call('HGET', KEYS[1], 'a') == 0", "return redis.call('HLEN', KEYS[1]) == 0"],
  ['string-number', 'return 1 < ARGV[1]', "return '1' < ARGV[1]"],
  ['lost-fraction', 'return {1, 2.5}', "return {1, '2.5', {double = 2.5}}"],
  ['lost-fraction', 'local half = ARGV[1] / 2 return half + 1', 'local half = ARGV[1] / 2 return math.floor(half)'],
  ['lost-fraction', registered('return 0.5'), registered('return tostring((function() return 0.5 end)())')],
  ['error-after-write', `${SET} ${FAIL}`, `if ARGV[1] then ${SET} return 1 end ${FAIL}`],
  ['error-after-write', `#!lua\n${SET} return {err = 'no'}`, `#!lua flags=atomic\n${SET} return {err = 'no'}`],
  [
    'error-after-write',
    `for i = 1, 2 do if ARGV[i] then error('no') end ${SET} end`,
    `for i = 1, 2 do if ARGV[i] then error('no') end end ${SET}`,
  ],
  [
    'error-after-write',
    `if redis.call('DECR', KEYS[1]) == 0 then ${FAIL} end`,
    `if redis.call('SETNX', KEYS[1], 1) == 0 then ${FAIL} end`,
  ],
  ['error-after-write', `local function f() ${SET} end f() ${FAIL}`, `local function f() ${SET} end ${FAIL}`],
  ['file-start', '\xef\xbb\xbfreturn 1', 'return 1'],
];

describe('checkLua', () => {
  test.each(TWINS)('%s: %j', (rule, faulty, twin) => {
    expect(found(faulty)).toEqual([`${faulty.split('\n').length} ${rule}`]);
    expect(found(twin)).toEqual([]);
  });

  test('has twins for every rule', () => {
    expect(new Set(TWINS.map(([rule]) => rule))).toEqual(new Set(Object.keys(RULES)));
  });

  test('knows the commands and globals of each server', () => {
    const source = "redis.call('HTTL', KEYS[1], 'FIELDS', 1, 'a')\nreturn tostring(os.clock())";
    expect(found(source, 'redis-7.0')).toEqual(['1 unknown-command', '2 unknown-global']);
    expect(found(source, 'redis-7.4')).toEqual([]);
    expect(found("server.call('PING')", 'redis-8.8')).toEqual(['1 unknown-global']);
    expect(found("server.call('PING')", 'valkey-9')).toEqual([]);
    expect(found('cjson.decode_array_with_array_mt(true)', 'redis-8.8')).toEqual([]);
    expect(found('cjson.decode_array_with_array_mt(true)', 'redis-7.4')).toEqual(['1 unknown-function']);
  });

  test('only warns of what may work', () => {
    const shared = "local function get(key, drops) if drops then redis.call('DEL', key) end end";
    expect(checkLua(registered('get(k[1])', "'no-writes'", shared))).toMatchObject([{ severity: 'warning' }]);
    expect(checkLua("redis.pcall('HTTL', KEYS[1])", 'redis-7.0')).toMatchObject([{ severity: 'warning' }]);
  });

  test('lets a comment silence a warning on its line or the next, and never an error', () => {
    expect(found('return 0.5 -- atomis-ignore')).toEqual([]);
    expect(found('-- atomis-ignore nil-reply, lost-fraction: on purpose\nreturn 0.5')).toEqual([]);
    expect(found('return 0.5 -- atomis-ignore nil-reply')).toEqual(['1 lost-fraction']);
    expect(found('local a -- atomis-ignore\nreturn 0.5')).toEqual(['2 lost-fraction']);
    expect(found('return totl -- atomis-ignore')).toEqual(['1 unknown-global']);
  });

  test('counts lines as the file has them', () => {
    expect(found('#!lua flags=no-writes\r\n\r\nreturn totl')).toEqual(['3 unknown-global']);
    expect(found('\n\n#!lua\nreturn totl')).toEqual(['1 file-start', '4 unknown-global']);
    expect(found('#!lua\r\rreturn totl')).toEqual(['1 file-start', '3 unknown-global']);
  });

  test('follows a chain of any length', () => {
    expect(found(`local a = 1 return totl${' + a'.repeat(30_000)}`)).toEqual(['1 unknown-global']);
  });
});
