import { expect, test } from 'vitest';
import { compileSteps } from '../../src/lua/lib/pattern-compiler.js';
import { planPattern } from '../../src/lua/lib/pattern-plan.js';
import { createMachine, createStutteringMachine, evaluate } from './language-machine.js';

const codeOf = (pattern) => compileSteps(planPattern(pattern).segments[0].steps);

test('patterns that differ only in their literals and sets share their code', () => {
  expect(codeOf('^user:17:(%d+)$')).toBe(codeOf('^order:90210:([a-f]+)$'));
  expect(codeOf('^user:17:(%d+)$')).not.toBe(codeOf('^user:17:(%d-)$'));
});

test("a pattern's text is not in its code", () => {
  expect(String(codeOf('needle[needle]+%bxy'))).not.toContain('needle');
});

test.for([createMachine, createStutteringMachine])('a long pattern backtracks across its pieces', (create) => {
  const script = "return ('a'):rep(300):match('^(a*)' .. ('%a'):rep(100) .. '$')";
  expect(evaluate(create(), script)).toBe('a'.repeat(200));
});
