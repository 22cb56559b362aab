import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LuaTable } from '../../src/lua/index.js';
import { createMachine, evaluate } from './language-machine.js';

const key = fc.oneof(
  fc.integer({ min: -1, max: 12 }),
  fc.integer({ min: 1, max: 600 }),
  fc.constantFrom('a', 'b', 1.5, true),
);
const store = fc.record({ key, count: fc.constantFrom(1, 1, 1, 5, 70, 300), clears: fc.boolean() });

function entriesOf(table, visit = () => {}) {
  const entries = [];
  for (let cursor = table.advance(0); cursor !== 0; ) {
    const found = table.keyAt(cursor);
    entries.push([found, table.valueAt(cursor)]);
    visit(found);
    cursor = table.advance(table.cursorOf(found) ?? expect.unreachable(`lost the key ${found}`));
  }
  return entries;
}

test('a table holds what a Map would, its length is a border, and it can be cleared while it is traversed', () => {
  const property = fc.property(fc.array(store, { maxLength: 40, size: 'max' }), (stores) => {
    const table = new LuaTable();
    const model = new Map();
    for (const [value, { key, count, clears }] of stores.entries()) {
      for (const each of typeof key === 'number' ? Array.from({ length: count }, (_, at) => key + at) : [key]) {
        table.set(each, clears ? undefined : value);
        if (clears) model.delete(each);
        else model.set(each, value);
      }
      const length = table.length();
      expect([length === 0 || model.has(length), model.has(length + 1)]).toEqual([true, false]);
    }
    expect([...model.keys()].map((each) => table.get(each))).toEqual([...model.values()]);
    const entries = entriesOf(table, (found) => table.set(found, undefined));
    expect(entries.length).toBe(model.size);
    expect(entries.every(([found, value]) => model.get(found) === value)).toBe(true);
    expect(entriesOf(table)).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test.for([
  ['a queue', 'for i = 1, 50000 do t[i] = i t[i - 10] = nil end'],
  ['a cache', "for i = 1, 50000 do t['k' .. i] = i t['k' .. i - 10] = nil end"],
  ['keys that were never there', "for i = 1, 50000 do t['k' .. i] = nil t[i] = nil end"],
])('a table that churns keys stays small: %s', ([, churn]) => {
  expect(evaluate(createMachine(), `local t = {} ${churn} return t`).slotCount).toBeLessThanOrEqual(32);
});

test.for([
  // With every node in use, each new key makes Lua rebuild the table.
  ['stores', 'for i = 1, 50 do t[-i] = nil t[-SIZE - i] = i end'],
  ['steps over cleared keys', 'for _ = 1, 50 do for _ in pairs(u) do end end'],
  ['calls of next', 'for _ = 1, 50 do next(u) end'],
])('a few costly %s use up slices', ([, work]) => {
  const slicesFor = (source) => {
    let count = 0;
    const vm = createMachine({ shouldSuspend: () => ++count < 0 });
    const setUp = `local SIZE, t, u = 2^16, {}, {}
      for i = 1, SIZE do t[-i] = i u[-i] = i end for i = 1, SIZE do u[-i] = nil end`;
    expect(evaluate(vm, `${setUp} ${source} return true`)).toBe(true);
    return count;
  };
  expect(slicesFor(work)).toBeGreaterThan(slicesFor('') + 10);
});
