import { expect, test } from 'vitest';
import { Effects } from '../../src/engine/effects.js';
import { UndoLog } from '../../src/store/undo-log.js';
import { PackedRows } from '../../src/support/packed-rows.js';
import { numbers } from '../helpers/small-heap.js';

test('packed rows come back as they were', () => {
  const rows = [
    [],
    [0, -0, -1, 2 ** 31, 0.1, NaN, -Infinity],
    ['', '\0\xff', 'x'.repeat(99)],
    [undefined, true, 5n, Map],
  ];
  expect(new PackedRows(rows).unpack()).toEqual(rows);
});

test('an undo log that has left the heap undoes in order, to any point', () => {
  let batchCount = 0;
  const log = new UndoLog(() => batchCount++);
  const undone = [];
  for (const step of numbers(30_000)) log.record(undone, (index, text) => undone.push(`${index}${text}`), step, '!');
  log.undoTo(12_345);
  log.record(undone, () => undone.push('later'));
  log.undoTo(7);
  const expected = numbers(30_000 - 7, 7).map((step) => `${step}!`);
  expect(batchCount).toBeGreaterThan(2);
  expect(undone).toEqual(expected.toSpliced(12_345 - 7, 0, 'later').reverse());
});

test('effects that have left the heap can be cut back to any point', () => {
  const all = numbers(3000).map((index) => ({
    dbIndex: index % 3,
    args: ['SET', `${index}`, 'x'.repeat(999)],
    targets: 3,
  }));
  for (const length of [0, 1, 1500, 2999, 3000]) {
    const effects = new Effects(() => {});
    for (const effect of all) effects.add(effect);
    expect(effects.packedBytes).toBeGreaterThan(2e6);
    effects.truncate(length);
    effects.add(all[0]);
    expect([...effects.take()]).toEqual([...all.slice(0, length), all[0]]);
  }
});
