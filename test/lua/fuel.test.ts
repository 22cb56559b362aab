import { expect, test } from 'vitest';
import { createMachine, evaluate } from './language-machine.js';

// The embedder can stop a script only when it is asked. Each script here does ROUNDS heavy steps after `start()`.
const ROUNDS = 64;
const MOST_ROUNDS_UNASKED = 16;

function expectFrequentQuestions(source) {
  let questions = 0;
  const shouldSuspend = () => ++questions < 0;
  const start = () => {
    questions = 0;
  };
  expect(evaluate(createMachine({ shouldSuspend }, { start }), `${source} return 'done'`)).toBe('done');
  expect(questions).toBeGreaterThanOrEqual(ROUNDS / MOST_ROUNDS_UNASKED);
}

const looped = (step) => `start() for i = 1, ${ROUNDS} do ${step} end`;
const LONG_STRINGS = "local s = ('x'):rep(2^22) local same = s:sub(2) .. 'x' local one = '1\\0' .. s local r";

test.each([
  'ignore(...)',
  'local t = {...}',
  'pass(...)',
  'select(2, ...)',
  'math.max(...)',
  'string.char(...)',
  'pcall(ignore, ...)',
  'coroutine.wrap(ignore)(...)',
])('%s pays for the length of the list', (step) => {
  expectFrequentQuestions(`local function ignore() end local function pass(...) return ... end
    local function grow(n, ...) if n > 0 then return grow(n - 1, ${'1, '.repeat(200)}...) end ${looped(step)} end
    grow(100)`);
});

test.each([
  'r = s == same',
  'r = s < same',
  'r = s .. same',
  'r = tonumber(one)',
  'r = {[s] = 1, [same] = 2}',
  'r = s:upper()',
  'pcall(error, s)',
])('%s pays for the length of the string', (step) => expectFrequentQuestions(`${LONG_STRINGS} ${looped(step)}`));

test('a long literal counts like any long string', () => {
  const literal = `'${'x'.repeat(2 ** 22)}'`;
  expectFrequentQuestions(`local s, same, r = ${literal}, ${literal} ${looped('r = s == same')}`);
});

test.each(['r = s:upper() ', 'r = s .. same .. s .. same '])('%s is checked without a loop', (step) => {
  expectFrequentQuestions(`${LONG_STRINGS} start() ${step.repeat(ROUNDS)}`);
});

test.each([
  ['a long string', `${LONG_STRINGS} local function f(n) if n > 0 then f(n - 1) else start() end r = s .. same end`],
  [
    'a long list',
    `local function long(n) if n > 0 then return ${'1, '.repeat(200)}long(n - 1) end end
    local function pass(...) start() return ... end
    local function f(n) if n > 0 then return 1, f(n - 1) end return pass(long(150)) end`,
  ],
])('the way back from a recursion pays for %s', (_name, definition) => {
  expectFrequentQuestions(`${definition} f(${ROUNDS})`);
});

test('calls that are each too deep for the stack pay all the same', () => {
  expectFrequentQuestions(`local function f(n, ...)
      if n == ${ROUNDS} then start() end
      if n > 0 then return f(n - 1, ${'1, '.repeat(100)}...) end
    end
    f(400)`);
});

test('a search for the level of an error pays for the calls that it passes', () => {
  const step = "for j = 1, 4 do pcall(error, 'x', 20000) end";
  expectFrequentQuestions(`local function f(n) if n > 0 then f(n - 1) else ${looped(step)} end end f(10000)`);
});
test('a walk pays for the vacant slots that it passes', () => {
  const emptied = 'local t = {} for i = 1, 1e5 do t[-i] = i end for i = 1, 1e5 do t[-i] = nil end';
  expectFrequentQuestions(`${emptied} ${looped('table.foreach(t, error)')}`);
});
