import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { LIMIT_CASES } from './language-limit-cases.js';
import { createMachine, evaluate } from './language-machine.js';

const vm = createMachine();

test.each(LIMIT_CASES)('%s', (_, source, expected) => {
  expect(evaluate(vm, source)).toBe(expected);
});

test('a chunk of over a million tokens is refused', () => {
  expect(evaluate(vm, `return {${'1,'.repeat(500_000)}}`)).toBe(
    'syntax: user_script:1: chunk has more than 1000000 tokens',
  );
});

test('an argument list that outgrows the JavaScript stack is a Lua error', () => {
  const source = `local function grow(n, ...) if n == 0 then return ... end return grow(n - 1, ${'1, '.repeat(200)}...) end
    return select(2, pcall(grow, 1e6))`;
  expect(evaluate(vm, source)).toMatch(/stack overflow$/);
});

test('runaway allocation ends in an error on a small heap, and mere garbage does not', async () => {
  const program = fileURLToPath(new URL('language-small-heap.ts', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, ['--max-old-space-size=128', '--import=tsx', program]);
  const { runaways, garbage } = JSON.parse(stdout);
  expect(new Set(runaways)).toEqual(new Set(['error on line 1: not enough memory']));
  expect(garbage).toBe('done');
}, 60_000);
