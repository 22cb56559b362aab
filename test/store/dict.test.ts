import { expect, test } from 'vitest';
import { Dict } from '../../src/store/dict.js';
import { Random } from '../helpers/generators/index.js';

const entriesOf = (dict) => Array.from({ length: dict.size }, (_, at) => [dict.keyAt(at), dict.valueAt(at)]);

function expectSame(dict, model) {
  expect(JSON.stringify(entriesOf(dict))).toBe(JSON.stringify(model));
  expect(model.findIndex(([key], at) => dict.find(key) !== at)).toBe(-1);
}

function filled(size) {
  const dict = new Dict();
  for (let at = 0; at < size; at++) dict.append(`key${at}`, at);
  return dict;
}

// Around the sizes at which a Dict gains its index, a second page, and many tables.
test.for([0, 11, 100, 4090, 32_760])('from %d entries, changes match an array and their inverses undo them', (size) => {
  const random = new Random(size);
  const dict = filled(size);
  const original = entriesOf(dict);
  const model = [...original];
  const inverses = [];
  for (let step = 0; step < 200; step++) {
    const at = random.int(0, model.length - 1);
    const [key, value] = model[at] ?? [];
    const action = model.length === 0 ? 'append' : random.pick(['append', 'append', 'append', 'remove', 'in order']);
    if (action === 'append') {
      const position = dict.append(`new${step}`, step);
      model.push([`new${step}`, step]);
      inverses.push(() => dict.removeAt(position));
    } else if (action === 'remove') {
      dict.removeAt(at);
      model[at] = model.at(-1);
      model.pop();
      inverses.push(() => dict.restoreAt(at, key, value));
    } else {
      dict.removeInOrderAt(at);
      model.splice(at, 1);
      inverses.push(() => dict.restoreInOrderAt(at, key, value));
    }
    if (action !== 'append') expect(dict.find(key)).toBe(-1);
    if (size <= 100) expectSame(dict, model);
  }
  expectSame(dict, model);
  for (const inverse of inverses.reverse()) inverse();
  expectSame(dict, original);
});

test('a tag travels with its entry', () => {
  const dict = new Dict(4);
  for (let at = 0; at < 50; at++) dict.append(`key${at}`, 'value', at);
  dict.removeAt(3);
  expect([dict.keyAt(3), dict.tagAt(3)]).toEqual(['key49', 49]);
  dict.restoreAt(3, 'key3', 'value', 3);
  expect([dict.tagAt(3), dict.tagAt(49)]).toEqual([3, 49]);
});

test('it empties from beyond the index split, and fills again', () => {
  const random = new Random(1);
  const dict = filled(40_000);
  while (dict.size > 20) dict.removeAt(dict.find(dict.keyAt(random.int(0, dict.size - 1))));
  expectSame(dict, entriesOf(dict));
  while (dict.size > 0) dict.removeAt(0);
  dict.append('again', 1);
  expectSame(dict, [['again', 1]]);
});

test.for([
  ['grows past the index split', 30_000, 0.9],
  ['shrinks', 40_000, 0.2],
])('a scan meets every key that stays while the table %s', ([, size, shareOfAppends]) => {
  const random = new Random(size);
  const dict = filled(size);
  const unseen = new Set(entriesOf(dict).map(([key]) => key));
  let added = 0;
  let cursor = 0;
  do {
    cursor = dict.scan(cursor, 50, (at) => unseen.delete(dict.keyAt(at)));
    for (let change = 0; change < 30; change++) {
      const at = random.int(0, dict.size - 1);
      if (random.chance(shareOfAppends)) dict.append(`new${added++}`, 0);
      else {
        unseen.delete(dict.keyAt(at));
        dict.removeAt(at);
      }
    }
  } while (cursor !== 0);
  expect([...unseen]).toEqual([]);
  expect(dict.size > 2 ** 15).toBe(shareOfAppends > 0.5);
});
