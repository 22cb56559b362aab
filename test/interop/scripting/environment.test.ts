// What scripts and libraries find around them, compared with each real server.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { REFERENCES } from '../../helpers/compat.js';
import { startReference } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';
import { openServer } from '../../helpers/server.js';
import { scriptFor } from '../../lua/library-harness.js';
import { generateProgram } from '../lua/language-programs.js';
import { createCases } from '../lua/library-cases.js';
import { generateTableProgram } from '../lua/table-programs.js';

const PROGRAM_COUNT = Number(process.env.ATOMIS_LUA_PROGRAMS ?? 40);
const wordsOf = (text) => text.trim().split(/\s+/);
const linesOf = (text) => text.trim().split(/\s*\n\s*/);

const LIST = `local lines = {}
  local function list(members, path)
    for name, value in pairs(members) do
      local kind = type(value)
      lines[#lines + 1] = path .. name .. ' ' .. ((kind == 'string' or kind == 'number') and value or kind)
      if kind == 'table' and name ~= '_G' then list(value, path .. name .. '.') end
    end
  end
  list(_G, '')`;

const LOAD_TIME_NAMES = wordsOf(`server server.log server.call redis.call redis.pcall redis.log redis.setresp
  redis.sha1hex redis.error_reply redis.status_reply redis.set_repl redis.acl_check_cmd redis.LOG_DEBUG redis.REPL_ALL
  redis.REDIS_VERSION redis.REDIS_VERSION_NUM redis.SERVER_NAME redis.VALKEY_VERSION redis.VALKEY_VERSION_NUM
  _G _VERSION KEYS os math string table cjson cmsgpack struct bit coroutine pairs pcall error type tostring`);

const REGISTRATIONS = linesOf(`()
  (1)
  (1, 2, 3)
  ({}, f)
  ('f', 1)
  ('a b', f)
  {}
  {[true] = 1}
  {other = 1}
  {function_name = 'f'}
  {function_name = {}}
  {description = {}}
  {callback = 1}
  {flags = 1}
  {flags = {'odd'}}
  ('f', f) redis.register_function('f', f)`);

const SCRIPTS = linesOf(`return server.call('PING')
  return server == redis
  server.call = 1
  redis.log()
  redis.log('a', 'b')
  redis.log(9, 'b')
  redis.setresp()
  redis.setresp(4)
  redis.set_repl()
  redis.set_repl(9)
  redis.sha1hex()
  redis.call()
  redis.call({})
  redis.call('nothing')
  redis.call('GET')
  redis.call('MULTI')
  redis.acl_check_cmd()
  redis.acl_check_cmd('nothing')
  return redis.acl_check_cmd('GET')
  return redis.error_reply()
  return redis.error_reply('')
  return redis.status_reply()
  error('text')
  error({err = 'MINE text'})
  return (
  return redis.pcall('CONFIG', 'nothing')
  return os.time()
  return cjson.encode(redis.pcall('INCRBY', 'key', 'a'))
  return cjson.encode(setmetatable({}, {__is_cjson_array = true}))
  return cjson.encode(setmetatable({1, 2, a = 3}, {__is_cjson_array = 0}))
  return cjson.encode(setmetatable({}, {__is_cjson_array = false}))
  return cjson.encode(setmetatable({}, setmetatable({}, {__index = {__is_cjson_array = true}})))
  local json = cjson.new() json.decode_array_with_array_mt(true) return json.encode(json.decode('[[],{},[1]]'))
  local json = cjson.new() json.decode_array_with_array_mt(true) getmetatable(json.decode('[]')).a = 1
  return cjson.encode(cjson.decode('[[]]'))
  return {map = {one = 1, two = 2, three = 3, four = 4, five = 5}}`);

/** A number past 64 bits is cast to another integer on Arm64. */
const portable = (reply) => reply.replaceAll(':9223372036854775807', ':-9223372036854775808');

describe.each(Object.keys(REFERENCES))('%s', { timeout: 60_000 + PROGRAM_COUNT * 100 }, (compat) => {
  const isX86 = REFERENCES[compat].endsWith('x86');
  let servers = [];
  let clients = [];

  beforeAll(async () => {
    servers = await Promise.all([openServer({ compat }), startReference([], { compat })]);
    clients = await Promise.all(servers.map(({ port }) => RawClient.connect(port)));
  });

  afterAll(async () => {
    for (const client of clients) client.close();
    await Promise.all(servers.map((server) => server.stop()));
  });

  async function compare(...request) {
    const [actual, expected] = await Promise.all(clients.map((client) => client.send(...request).then(portable)));
    expect.soft(actual, request.join(' ')).toBe(expected);
    return expected;
  }

  const load = (code) => compare('FUNCTION', 'LOAD', 'REPLACE', `#!lua name=library\n${code}`);

  test('the globals and their members', async () => {
    expect(await compare('EVAL', `${LIST} return table.concat(lines, '\\n')`, 0)).toContain('cjson.encode function');
    await load(`redis.register_function('list', function() ${LIST} table.sort(lines) return lines end)`);
    expect(await compare('FCALL', 'list', 0)).toContain('redis.call function');
  });

  test('what a library finds as it loads', async () => {
    for (const name of LOAD_TIME_NAMES) {
      await load(`local found = ${name} redis.register_function('kind', function() return type(found) end)`);
      await compare('FCALL', 'kind', 0);
    }
    for (const call of REGISTRATIONS) await load(`local function f() end redis.register_function${call}`);
    await load("local register = redis.register_function register('late', function() register() end)");
    await compare('FCALL', 'late', 0);
  });

  test('replies and errors', async () => {
    for (const source of SCRIPTS) {
      await compare('EVAL', source, 0);
      await load(`redis.register_function('run', function() ${source} end)`);
      await compare('FCALL', 'run', 0);
    }
  });

  test('SCRIPT and FUNCTION', async () => {
    await compare('EVAL', '#! lua\nreturn 1', 0);
    const sha = (await compare('SCRIPT', 'LOAD', '#!lua\nreturn 1')).split('\r\n')[1];
    const requests = linesOf(`SCRIPT SHOW ${sha}
      SCRIPT SHOW ${sha.toUpperCase()}
      SCRIPT SHOW abc
      SCRIPT SHOW
      SCRIPT FLUSH odd
      SCRIPT FLUSH
      SCRIPT SHOW ${sha}
      SCRIPT KILL
      EVALSHA ${sha} 0
      EVALSHA abc 0
      EVAL #!odd\\nreturn 0
      EVAL #!LUA\\nreturn 0
      FCALL nothing 0
      SCRIPT DEBUG NO lua
      SCRIPT DEBUG NO LUA
      SCRIPT DEBUG NO odd
      SCRIPT DEBUG odd odd
      SCRIPT DEBUG NO lua more
      FUNCTION FLUSH
      FUNCTION STATS
      FUNCTION KILL
      FUNCTION LOAD return
      FUNCTION RESTORE odd`);
    for (const request of requests) await compare(...wordsOf(request).map((word) => word.replace('\\n', '\n')));
  });

  // A server on Arm64 casts numbers, and signs a NaN, in another way.
  if (isX86)
    test('generated library calls', async () => {
      for (const generate of createCases(1).values()) {
        const expressions = Array.from({ length: PROGRAM_COUNT }, generate);
        const [actual, expected] = await Promise.all(
          clients.map((client) => client.call('EVAL', scriptFor(expressions), 0)),
        );
        expect(expected).toHaveLength(PROGRAM_COUNT);
        for (const [at, expression] of expressions.entries()) expect.soft(actual[at], expression).toBe(expected[at]);
      }
    });

  test('generated programs, and the order of their tables', async () => {
    for (let seed = 1; seed <= PROGRAM_COUNT; seed++) {
      const words = Array.from({ length: seed % 13 }, (_, at) => `w${at}`);
      await compare('EVAL', generateTableProgram(seed, seed % 3 !== 0), Math.min(seed % 7, words.length), ...words);
      // A server on Arm64 computes other numbers.
      if (isX86) await compare('EVAL', generateProgram(seed), 0);
    }
  });
});
