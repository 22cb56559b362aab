import { error } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { addInt64, type Int64 } from '../../support/integers.js';
import { type LongDouble, printSum } from '../../support/long-double.js';

const OVERFLOW = error('increment or decrement would overflow');
const NOT_FINITE = error('increment would produce NaN or Infinity');

export function checkedSum(left: Int64, right: Int64): Int64 {
  const sum = addInt64(left, right);
  if (sum === undefined) throw OVERFLOW;
  return sum;
}

export function checkedFloatSum(left: LongDouble, right: LongDouble): Bytes {
  const sum = printSum(left, right);
  if (sum === undefined) throw NOT_FINITE;
  return sum;
}
