import { describe, expect, test } from 'vitest';
import cases from './language-cases.json';
import { createMachine, createStutteringMachine, evaluate, withShow } from './language-machine.js';

// Each case is a script and what Redis 7.0.15 makes of it; the interop suite checks that against a live server.

const machine = createMachine();
const stuttering = createStutteringMachine();

describe.each(Object.entries(cases))('%s', (_, group) => {
  test.each(group)('%s', (source, expected) => {
    expect(evaluate(machine, withShow(source))).toBe(expected);
    expect(evaluate(stuttering, withShow(source)), 'when suspended at every point').toBe(expected);
  });
});

test('tostring tells objects apart and always gives the same text for one', () => {
  const source = 'local a, b = {}, {} return tostring(a) .. " " .. tostring(a) .. " " .. tostring(b)';
  expect(evaluate(machine, source)).toMatch(/^(table: 0x\w+) \1 (?!\1)table: 0x\w+$/);
});
