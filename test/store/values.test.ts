// Each value type against a plain model, packed and large, with its memory, its rollback and its frozen copies.
import { describe, expect, test } from 'vitest';
import { HashValue } from '../../src/store/types/hash/hash.js';
import { freeze } from '../../src/store/types/index.js';
import { ListValue } from '../../src/store/types/list/list.js';
import { SetValue } from '../../src/store/types/set/set.js';
import { StringValue } from '../../src/store/types/string/string.js';
import { Random } from '../helpers/generators/index.js';
import { adopt, byPosition } from './support.js';

/** Now and then one that needs a long header, or a chunk of its own. */
const letters = (random) =>
  random.chance(0.995) ? random.pick(['a', 'bb', 'ccc', '']) : '\xff'.repeat(random.pick([65, 254, 255, 3000, 17_000]));

function changeList(random, list, model, growth) {
  const atHead = random.chance(0.5);
  const element = letters(random);
  const index = random.int(0, model.length - 1);
  if (random.chance(growth) || model.length === 0) {
    list.push(element, atHead);
    model.splice(atHead ? 0 : model.length, 0, element);
  } else if (random.chance(model.length > 200 ? 0.9 : 0.5)) {
    if (list.pop(atHead) !== (atHead ? model.shift() : model.pop())) throw new Error('A wrong element was popped');
  } else if (random.chance(0.3)) {
    list.setAt(index, element);
    model[index] = element;
  } else if (random.chance(0.5)) {
    list.insertAt(index, element);
    model.splice(index, 0, element);
  } else {
    const count = Math.min(model.length - index, random.pick([0, 1, 5, random.int(0, 200)]));
    list.removeRange(index, index + count);
    model.splice(index, count);
  }
}

function changeString(random, string, model, growth) {
  const bytes = letters(random);
  const codes = [...Buffer.from(bytes, 'latin1')];
  const offset = random.int(0, model.length);
  if (random.chance(growth)) {
    const start = (random.chance(0.1) ? model.length + random.int(0, 400) : offset) + random.int(0, 3);
    string.write(start, bytes);
    while (model.length < start) model.push(0);
    model.splice(start, codes.length, ...codes);
  } else if (offset < model.length && random.chance(0.3)) {
    string.setByte(offset, 255);
    model[offset] = 255;
  } else {
    const count = Math.min(random.int(0, 4), model.length - offset);
    string.splice(offset, count, bytes);
    model.splice(offset, count, ...codes);
  }
}

/** For sets and hashes, whose model is a Map. */
const keyedChange = (add) => (random, value, model, growth) => {
  const name = `name${random.int(0, 1500)}`;
  const held = letters(random);
  const isAdding = random.chance(growth);
  expect(isAdding ? !add(value, name, held) : value.delete(name)).toBe(model.has(name));
  if (isAdding) model.set(name, held);
  else model.delete(name);
};

const TYPES = {
  list: {
    Value: ListValue,
    Model: Array,
    change: changeList,
    steps: [40, 12_000],
    contentOf: (list) => list.slice(0, list.size),
  },
  string: {
    Value: StringValue,
    Model: Array,
    change: changeString,
    steps: [40, 1000],
    contentOf: (string) => [...string.view()],
  },
  set: {
    Value: SetValue,
    Model: Map,
    change: keyedChange((set, name) => set.add(name)),
    steps: [40, 150, 1200],
    contentOf: (set) => set.toArray(),
    unordered: (model) => [...model.keys()],
  },
  hash: {
    Value: HashValue,
    Model: Map,
    change: keyedChange((hash, name, held) => hash.set(name, held)),
    steps: [40, 150, 1200],
    contentOf: (hash) => byPosition(hash.size, (at) => [hash.keyAt(at), hash.valueAt(at)]),
    unordered: (model) => [...model],
  },
};

describe.each(Object.entries(TYPES))('a %s', (_name, { Value, Model, change, steps, contentOf, unordered }) => {
  test.for(steps)('follows its model through rounds of %d changes, and rolls back to the same order', (count) => {
    const random = new Random(count);
    const value = new Value();
    const home = adopt(value);
    const model = new Model();
    const run = (target, growth) => {
      for (let step = 0; step < count; step++) change(random, value, target, growth);
    };
    const textOf = (container) => JSON.stringify(contentOf(container));
    const state = () => `${home.bytes} ${textOf(value)}`;
    for (const growth of [0.95, 0.8, 0.5, 0.02, 0.02, 0.9]) {
      const before = state();
      const copies = [value.clone(), ...(value.body.large ? [freeze(value, { isHeld: true })] : [])];
      const copied = textOf(value);
      home.rehearse(() => run(structuredClone(model), growth));
      expect(state()).toBe(before);
      run(model, growth);
      const [actual, expected] = unordered
        ? [contentOf(value).sort(), unordered(model).sort()]
        : [contentOf(value), model];
      expect(JSON.stringify(actual)).toBe(JSON.stringify(expected));
      for (const copy of copies) expect(textOf(copy)).toBe(copied);
    }
    if (count === steps.at(-1)) expect(value.body.large).toBeDefined();
    home.db.delete('held');
    expect([home.bytes, home.store.account.heldBytes < 100_000]).toEqual([0, true]);
  });
});

test('a hash keeps the order of insertion for as long as Redis would', () => {
  const hash = new HashValue();
  adopt(hash);
  const fields = byPosition(512, (at) => `${at}`.padEnd(64, '.'));
  for (const field of fields) hash.set(field, field);
  hash.delete(fields[3]);
  hash.set(fields[3], 'again');
  expect(byPosition(512, (at) => hash.keyAt(at))).toEqual([...fields.toSpliced(3, 1), fields[3]]);
  expect(hash.encoding).toBe('listpack');
  hash.set('one more', '');
  hash.delete('one more');
  expect(hash.encoding).toBe('hashtable');
});
