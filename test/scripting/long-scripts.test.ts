import { describe, expect, test } from 'vitest';
import { embeddedForTest, send } from '../helpers/embedded.js';

const BUSY_SOON = { config: { 'busy-reply-threshold': 5 } };
const FOREVER = 'while true do end';
const evalOf = (source) => ['EVAL', source, 0];

describe('a script that never ends', () => {
  test.each([
    ['a loop', FOREVER],
    ['pcall', `while true do pcall(function() ${FOREVER} end) end`],
    ['tail calls', 'local function f() return f() end f()'],
    ['a growing list of arguments', 'local function f(...) return f(1, ...) end return f()'],
    ['a coroutine', `while true do coroutine.resume(coroutine.create(function() ${FOREVER} end)) end`],
    ['a metamethod', `return setmetatable({}, {__index = function() ${FOREVER} end}).x`],
    ['a sort callback', `table.sort({1, 2}, function() ${FOREVER} end)`],
    ['pattern backtracking', "string.find(('a'):rep(60), ('a*'):rep(30) .. 'b')"],
    ['commands', "while true do redis.call('GET', 'k') end"],
  ])('in %s gives BUSY to a new connection, and can be killed', async (_name, source) => {
    const { db, a } = await embeddedForTest(BUSY_SOON);
    const running = send(a, evalOf(source));
    const other = db.connect();
    expect((await send(other, 'PING')).message).toMatch(/^BUSY .* SCRIPT KILL or SHUTDOWN NOSAVE/);
    expect((await send(other, 'FUNCTION KILL')).code).toBe('BUSY');
    expect(await send(other, 'SCRIPT KILL')).toBe('OK');
    expect((await running).message).toMatch(/^ERR Script killed by user with SCRIPT KILL\.\.\. script: /);
    expect(await send(other, 'PING')).toBe('PONG');
  });

  test.each(['BITCOUNT', 'INCR'])('is stopped between calls of %s on a huge value', async (command) => {
    const { a, b } = await embeddedForTest(BUSY_SOON);
    await send(a, 'SETBIT bits 100000000 1');
    const running = send(a, evalOf(`#!lua flags=atomic\nfor i = 1, 500 do redis.pcall('${command}', 'bits') end`));
    expect((await send(b, 'PING')).code).toBe('BUSY');
    await send(b, 'SCRIPT KILL');
    expect((await running).message).toMatch(/killed/);
  });

  test('is UNKILLABLE after a write, and SHUTDOWN NOSAVE ends it', async () => {
    const { a, b } = await embeddedForTest(BUSY_SOON);
    const running = send(a, evalOf(`redis.call('SET', 'k', 1) ${FOREVER}`));
    expect((await send(b, 'SCRIPT KILL')).code).toBe('UNKILLABLE');
    await send(b, 'SHUTDOWN NOSAVE');
    expect((await running).message).toBe('The connection is closed');
  });

  test('can be killed after a write if it is atomic', async () => {
    const { a, b } = await embeddedForTest(BUSY_SOON);
    const running = send(a, evalOf(`#!lua flags=atomic\nredis.call('SET', 'k', 1) ${FOREVER}`));
    await send(b, 'SCRIPT KILL');
    expect((await running).message).toMatch(/killed/);
    expect(await b.call('DBSIZE')).toBe(0);
  });

  test('as a function shows in FUNCTION STATS, and takes FUNCTION KILL', async () => {
    const { a, b } = await embeddedForTest(BUSY_SOON);
    await a.call('FUNCTION', 'LOAD', `#!lua name=l\nredis.register_function('f', function() ${FOREVER} end)`);
    const running = send(a, 'FCALL f 0');
    expect((await send(b, 'FUNCTION STATS'))[1].slice(0, 4)).toEqual(['name', 'f', 'command', ['FCALL', 'f', '0']]);
    expect(await send(b, 'FUNCTION KILL')).toBe('OK');
    expect((await running).message).toMatch(/killed/);
  });

  test('inside EXEC is killed alone, and the rest runs', async () => {
    const { a, b } = await embeddedForTest(BUSY_SOON);
    const running = a.transaction([['INCR', 'n'], evalOf(FOREVER), ['INCR', 'n']]);
    await send(b, 'SCRIPT KILL');
    expect((await running).replies).toEqual([1, expect.objectContaining({ code: 'ERR' }), 2]);
  });

  test('at load ends with the time limit', async () => {
    const { a } = await embeddedForTest();
    const reply = await send(a, ['FUNCTION', 'LOAD', `#!lua name=l\n${FOREVER}`]);
    expect(reply.message).toBe('ERR Error registering functions: ERR FUNCTION LOAD timeout');
  });
});

test("while a script is suspended the host's timers run, others wait, and no key expires under it", async () => {
  const { db, a, b } = await embeddedForTest();
  db.clock.freeze();
  await send(a, 'SET lease 1 PX 10');
  const untilTimeMoves = `redis.call('SET', 'k', 'half') redis.call('GET', 'lease')
    local start = redis.call('TIME')[1] while redis.call('TIME')[1] == start do end
    redis.call('SET', 'k', 'whole') return redis.call('GET', 'lease')`;
  const running = send(a, evalOf(untilTimeMoves));
  const seen = b.call('GET', 'k');
  setTimeout(() => db.clock.advance(5000), 20);
  expect([await running, await seen, await b.call('GET', 'lease')]).toEqual(['1', 'whole', null]);
});
