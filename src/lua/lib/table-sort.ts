import {
  isTruthy,
  LibraryError,
  type LuaFunction,
  type LuaResult,
  type LuaState,
  type LuaTable,
  type LuaValue,
  type Steps,
} from '../native.js';
import { lessThan } from '../runtime/operators.js';

/**
 * Quicksort around the median of three. It makes the same comparisons in the same order as Lua, since scripts can see
 * them: in where equal items end up, and in which faulty order functions are caught.
 */
export function* sort(vm: LuaState, table: LuaTable, order: LuaFunction | undefined): Steps {
  const site = vm.site.insideNative;
  const compare = (a: LuaValue, b: LuaValue): LuaResult => {
    const result = order === undefined ? lessThan(a, b, site) : vm.callback(order, a, b);
    return result === null ? null : isTruthy(result);
  };
  const store = (first: number, a: LuaValue, second: number, b: LuaValue): void => {
    table.setItem(first, a);
    table.setItem(second, b);
  };
  const ranges = [1, table.length()];
  while (ranges.length > 0) {
    const high = ranges.pop()!;
    const low = ranges.pop()!;
    if (low >= high) continue;
    const middle = (low + high) >>> 1;

    // Orders the ends, then the middle against the low end or, failing that, the high end.
    for (let pair = 0; pair < (high - low === 1 ? 1 : 3); pair++) {
      const before = pair === 2 ? middle : low;
      const after = pair === 1 ? middle : high;
      const a = table.getItem(before);
      const b = table.getItem(after);
      if (!(compare(b, a) ?? isTruthy(yield))) continue;
      if (pair === 1) {
        store(after, a, before, b);
        break;
      }
      store(before, b, after, a);
    }
    if (vm.mustYield(3)) yield;
    if (high - low <= 2) continue;

    const pivot = table.getItem(middle);
    store(middle, table.getItem(high - 1), high - 1, pivot);
    let left = low;
    let right = high - 1;
    for (;;) {
      let large = table.getItem(++left);
      for (; compare(large, pivot) ?? isTruthy(yield); large = table.getItem(++left)) {
        if (left > high) throw invalidOrder();
        if (vm.mustYield(1)) yield;
      }
      let small = table.getItem(--right);
      for (; compare(pivot, small) ?? isTruthy(yield); small = table.getItem(--right)) {
        if (right < low) throw invalidOrder();
        if (vm.mustYield(1)) yield;
      }
      if (right < left) break;
      store(left, small, right, large);
      if (vm.mustYield(2)) yield;
    }
    store(high - 1, table.getItem(left), left, table.getItem(high - 1));

    // The smaller part goes first.
    if (left - low < high - left) ranges.push(left + 1, high, low, left - 1);
    else ranges.push(low, left - 1, left + 1, high);
  }
  return vm.none();
}

const invalidOrder = (): LibraryError => new LibraryError('invalid order function for sorting');
