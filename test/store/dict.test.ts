import { expect, test } from 'vitest';
import { Dict } from '../../src/store/dict.js';
import { Random } from '../helpers/generators/index.js';
import { byPosition } from './support.js';

const entriesOf = (dict) => byPosition(dict.size, (at) => [dict.keyAt(at), dict.valueAt(at)]);

function expectSame(dict, model) {
  expect(JSON.stringify(entriesOf(dict))).toBe(JSON.stringify(model));
  expect(model.findIndex(([key], at) => dict.find(key) !== at)).toBe(-1);
}

function filled(size) {
  const dict = new Dict();
  for (let at = 0; at < size; at++) dict.append(`key${at}`, at);
  return dict;
}

// Around the sizes at which a Dict gains its index, and that splits.
test.for([0, 7, 100, 3250, 32_760])('from %d entries, changes match an array', (size) => {
  const random = new Random(size);
  const dict = filled(size);
  const model = entriesOf(dict);
  for (let step = 0; step < 200; step++) {
    if (model.length === 0 || random.chance(0.7)) {
      dict.append(`new${step}`, step);
      model.push([`new${step}`, step]);
    } else {
      const at = random.int(0, model.length - 1);
      const [key] = model[at];
      dict.removeAt(at);
      model[at] = model.at(-1);
      model.pop();
      expect(dict.find(key)).toBe(-1);
    }
    if (size <= 100) expectSame(dict, model);
  }
  expectSame(dict, model);
});

test('it empties from beyond many splits, and fills again', () => {
  const random = new Random(1);
  const dict = filled(40_000);
  while (dict.size > 20) dict.removeAt(dict.find(dict.keyAt(random.int(0, dict.size - 1))));
  expectSame(dict, entriesOf(dict));
  while (dict.size > 0) dict.removeAt(0);
  for (let at = 0; at < 10_000; at++) dict.append(`key${at}`, at);
  expectSame(dict, entriesOf(filled(10_000)));
});
