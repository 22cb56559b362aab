// Each value type against a plain model, with its memory estimate and its rollback.
import { describe, expect, test } from 'vitest';
import { HashValue } from '../../src/store/types/hash/hash.js';
import { ListValue } from '../../src/store/types/list/list.js';
import { SetValue } from '../../src/store/types/set/set.js';
import { StringValue } from '../../src/store/types/string/string.js';
import { Random } from '../helpers/generators/index.js';
import { adopt } from './ordered-support.js';

const letters = (random) => random.pick(['a', 'bb', 'ccc', '']);
const byPosition = (size, at) => Array.from({ length: size }, (_, position) => at(position));

function changeList(random, list, model, growth) {
  const atHead = random.chance(0.5);
  const element = letters(random);
  const index = random.int(0, model.length - 1);
  if (random.chance(growth) || model.length === 0) {
    list.push(element, atHead);
    model.splice(atHead ? 0 : model.length, 0, element);
  } else if (random.chance(model.length > 200 ? 0.99 : 0.5)) {
    if (list.pop(atHead) !== (atHead ? model.shift() : model.pop())) throw new Error('A wrong element was popped');
  } else if (random.chance(0.3)) {
    list.setAt(index, element);
    model[index] = element;
  } else if (random.chance(0.5)) {
    const indexes = [index, index + random.int(1, 2)];
    list.insertAll(indexes, element);
    for (const at of indexes) model.splice(at, 0, element);
  } else {
    const indexes = [index, index + 1, index + 5].filter((at) => model[at] === model[index]);
    list.removeAll(indexes);
    for (const at of indexes.toReversed()) model.splice(at, 1);
  }
}

function changeString(random, string, model, growth) {
  const bytes = letters(random);
  const codes = [...Buffer.from(bytes)];
  const offset = random.int(0, model.length);
  if (random.chance(growth)) {
    const start = offset + random.int(0, 3);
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
    contentOf: (list) => list.elements.slice(0, list.size),
  },
  string: {
    Value: StringValue,
    Model: Array,
    change: changeString,
    steps: [40, 2000],
    contentOf: (string) => [...string.storage].filter((byte, at) => at < string.size || byte !== 0),
  },
  set: {
    Value: SetValue,
    Model: Map,
    change: keyedChange((set, name) => set.add(name)),
    steps: [40, 1200],
    contentOf: (set) => set.toArray(),
    unordered: (model) => [...model.keys()],
  },
  hash: {
    Value: HashValue,
    Model: Map,
    change: keyedChange((hash, name, held) => hash.set(name, held)),
    steps: [40, 1200],
    contentOf: ({ fields }) => byPosition(fields.size, (at) => [fields.keyAt(at), fields.valueAt(at)]),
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
    const state = () => JSON.stringify([contentOf(value), value.bytes, home.bytes]);
    for (const growth of [0.95, 0.8, 0.5, 0.02, 0.02, 0.9]) {
      const before = state();
      home.rehearse(() => run(structuredClone(model), growth));
      expect(state()).toBe(before);
      run(model, growth);
      const [actual, expected] = unordered
        ? [contentOf(value).sort(), unordered(model).sort()]
        : [contentOf(value), model];
      expect(JSON.stringify(actual)).toBe(JSON.stringify(expected));
      const copy = value.clone();
      expect(JSON.stringify([contentOf(copy), copy.bytes, copy.bytes])).toBe(state());
    }
  });
});
