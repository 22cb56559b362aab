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

test('pairs gives the array part first, then the other keys as they were added', () => {
  const source = `local t = {z = 1, 'a'} t.y = 1 t[2] = 'b' t[10] = 1 t.x = 1
    local keys = {} for k in pairs(t) do keys[#keys + 1] = k end return table.concat(keys, ' ')`;
  expect(evaluate(machine, source)).toBe('1 2 z y 10 x');
});

test('tostring tells objects apart and always gives the same text for one', () => {
  const source = 'local a, b = {}, {} return tostring(a) .. " " .. tostring(a) .. " " .. tostring(b)';
  expect(evaluate(machine, source)).toMatch(/^(table: 0x\w+) \1 (?!\1)table: 0x\w+$/);
});
