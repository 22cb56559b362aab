import { spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { ATOMIS_CLI, tempDir } from '../helpers/processes.js';

const cwd = tempDir();
afterAll(() => rmSync(cwd, { recursive: true }));

function atomis(line, files = {}) {
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  return spawnSync(process.execPath, [ATOMIS_CLI, ...line.split(' ')], { cwd, encoding: 'utf8', timeout: 25_000 });
}

test('check prints JSON for the given server, and fails only on an error', () => {
  const files = { 'a.lua': "redis.call('HTTL', KEYS[1], 'FIELDS', 1, 'a')", 'b.lua': '\r\nreturn 0.5' };
  expect(atomis('check a.lua b.lua', files).status).toBe(0);
  const { status, stdout } = atomis('check --json --compat redis-7.0 a.lua b.lua');
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject([
    { file: 'a.lua', line: 1, severity: 'error', rule: 'unknown-command', fix: expect.stringContaining('--compat') },
    { file: 'b.lua', line: 2, severity: 'warning', rule: 'lost-fraction' },
  ]);
});

test('run shows calls, the log, changes and the traceback, from files as Windows saves them', () => {
  const script = [
    '\uFEFF',
    '#!lua',
    "redis.call('INCRBY', KEYS[1], ARGV[1])",
    "redis.log(redis.LOG_DEBUG, 'née')",
    "redis.pcall('NOSUCH')",
    "redis.call('SET', 'b', 'x y', 'EX', 100) redis.call('DEL', 'c')",
    'local function f() return totl end',
    'f()',
  ];
  const files = { 's.lua': script.join('\r\n'), 'in.txt': '\uFEFFset a 7\r\n\r\n# "\r\nRPUSH c 1 2' };
  const { status, stdout } = atomis('run --commands in.txt s.lua a , -2', files);
  expect(status).toBe(1);
  expect(stdout.replace(/ERR user_script.*/, 'ERR').split('\n')).toEqual([
    's.lua:3: INCRBY a -2',
    '  -> (integer) 5',
    'log debug: née',
    's.lua:5: NOSUCH',
    '  -> (error) ERR Unknown Redis command called from script',
    's.lua:6: SET b "x y" EX 100',
    '  -> OK',
    's.lua:6: DEL c',
    '  -> (integer) 1',
    'changed a: "5" (was "7")',
    'changed b: "x y", expires in 100 s (new)',
    'changed c: deleted (was [1, 2])',
    'reply (error) ERR',
    "    at f [global 'totl'] (s.lua:7)",
    '    at top level (s.lua:8)',
    '',
  ]);
});

test('run names the file and the cause of a syntax error', () => {
  expect(atomis('run odd.lua', { 'odd.lua': '\nreturn\u00a01' })).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^odd.lua:2: error: .* not ASCII/),
  });
});

const LIBRARY = `#!lua name=lib
redis.register_function('one', function() return 1 end)
redis.register_function('slow', function(keys) for i = 1, 3e7 do end return redis.call('GET', keys[1]) end)`;

test("run calls a library's function on a dump", async () => {
  const { Atomis } = await import('../../dist/index.js');
  const db = await Atomis.open({ dir: cwd });
  await db.connect().call('SET', 'k', 'saved');
  await db.connect().call('SAVE');
  await db.close();
  expect(atomis('run lib.lua k --function slow --dump dump.rdb', { 'lib.lua': LIBRARY })).toMatchObject({
    status: 0,
    stdout: 'lib.lua:3: GET k\n  -> "saved"\nreply "saved"\n',
  });
});

test.each([
  ['check no.lua', 'no.lua: there is no such file'],
  ['run .', 'it is a folder'],
  ['check wide.lua', 'it is UTF-16'],
  ['check --compat redis-5 lib.lua', 'one of redis-7.0'],
  ['run lib.lua', 'one, slow'],
  ['run --commands wait.txt lib.lua', 'wait.txt:2: ERR the command would wait'],
  ['run --dump wait.txt lib.lua', 'Cannot load wait.txt'],
])('%s is a wrong call', (line, message) => {
  const files = {
    'lib.lua': LIBRARY,
    'wide.lua': Buffer.from('\uFEFFreturn', 'utf16le'),
    'wait.txt': 'PING\nBLPOP a 0',
  };
  expect(atomis(line, files)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
});
