import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { defineLibrary, defineScript } from '../../src/client/index.js';
import { embeddedForTest, send } from '../helpers/embedded.js';
import { tempDir } from '../helpers/processes.js';

const luaCalls = (error) => error.stack.match(/(?<=^ {4}at )(.*(user_\w+|\.lua):\d+(?=:1\)$)|\.\.\. .*)/gm);
const at = (...calls) => calls.map(([name, line]) => `${name} (user_script:${line}`);
const FUNCTIONS = 'local function add(n)\n totl = n\nend\nlocal function charge()\n add(1)\nend\n';

test.each([
  ['nested calls', `${FUNCTIONS}charge()`, at(["add [global 'totl']", 2], ['charge', 5], ['top level', 7])],
  [
    'a missing global',
    'local t = {}\nfunction t.f() return nope end\nreturn t.f()',
    at(["f [global 'nope']", 2], ['top level', 3]),
  ],
  ['an error that was caught', `${FUNCTIONS}pcall(charge)\nredis.call('nope')`, at(['top level', 8])],
  ['a dead coroutine', `${FUNCTIONS}coroutine.resume(coroutine.create(charge))\nerror('x')`, at(['top level', 8])],
  [
    'recursion',
    'local function f(n)\nif n == 0 then error({}) end\nf(n - 1)\nend\nf(2)',
    at(['f', 2], ['f', 3], ['f', 3], ['top level', 5]),
  ],
  ['a callback', 'table.sort({1, 2}, function()\nerror("x")\nend)', at(['function', 2], ['top level', 1])],
  [
    'a metamethod',
    'local t = setmetatable({}, {__index = function()\nerror("x") end})\nreturn t.a',
    at(['function', 2], ['top level', 3]),
  ],
  ['calls that left the stack', 'local function f()\nerror("x", 2)\nend\nf()', at(['f', 2], ['top level', 4])],
])('follows %s', async (_name, source, calls) => {
  const { a } = await embeddedForTest();
  expect(luaCalls(await send(a, ['EVAL', source, 0]))).toEqual(calls);
});

test('keeps both ends of a deep stack', async () => {
  const { a } = await embeddedForTest();
  await send(a, ['EVAL', 'local function f(n)\nif n == 0 then error("x") end\nf(n - 1)\nend\nf(5000)', 0]);
  const calls = (await send(a, 'ATOMIS WHY')).at(-1);
  expect([calls.length, calls[10], calls[20]]).toEqual([21, '... 4982 more calls', 'top level (user_script:5)']);
});

test('ATOMIS WHY tells the connection that failed, and names a known file', async () => {
  const { db, a, b } = await embeddedForTest();
  db.engine.runner.files.add('pay.lua', '\xef\xbb\xbf\r\n\r\nlocal a\r\nerror("x")\r\n');
  const { message } = await send(a, ['EVAL', 'local a\nerror("x")', 0]);
  expect((await send(a, 'ATOMIS WHY')).slice(-4)).toEqual([
    'script-error',
    message,
    'traceback',
    ['top level (pay.lua:4)'],
  ]);
  expect([await a.why(), await send(b, 'ATOMIS WHY'), await send(a, 'RESET', 'ATOMIS WHY')]).toEqual([
    null,
    null,
    null,
  ]);
});

test('atomis/client names the file of a script and of a library', async () => {
  const { db } = await embeddedForTest();
  const redis = new Redis(db.ioredisOptions());
  onTestFinished(() => redis.disconnect());
  const file = join(tempDir(), 'pay.lua');
  const callsOf = async (routine) => luaCalls(await routine.run(redis, [], []).catch((error) => error));
  writeFileSync(file, `${FUNCTIONS}charge()`);
  expect(await callsOf(defineScript({ file }))).toEqual([
    `add [global 'totl'] (${file}:2`,
    `charge (${file}:5`,
    `top level (${file}:7`,
  ]);
  writeFileSync(file, `\n#!lua name=pay\n${FUNCTIONS}redis.register_function('charge', charge)`);
  expect(await callsOf(defineLibrary({ file }).function('charge'))).toEqual([
    `add [global 'totl'] (${file}:4`,
    `charge (${file}:7`,
  ]);
});

test("the doctor's findings name the line", async () => {
  const { db, a } = await embeddedForTest();
  await send(a, ['EVAL', "local a\nif not redis.call('GET', 'k') then\nreturn 1.5\nend\nreturn {}", 0]);
  const endings = db.findings().map(({ example }) => example.slice(48));
  expect(endings.sort()).toEqual(['returns a number that is not whole on line 3', 'uses "k" on line 2']);
});
