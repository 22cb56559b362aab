import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatE, formatF, formatG, parseDouble } from '../../src/support/float-text.js';

test.for([
  [0.1, 17, '0.10000000000000001'],
  [0.1, 14, '0.1'],
  [1 / 3, 14, '0.33333333333333'],
  [-1.5, 17, '-1.5'],
  [-0, 17, '-0'],
  [1e14, 14, '1e+14'],
  [1e16, 17, '10000000000000000'],
  [1e17, 17, '1e+17'],
  [99999999999999.5, 14, '1e+14'],
  [100000000000005, 14, '1e+14'],
  [100000000000015, 14, '1.0000000000002e+14'],
  [0.125, 2, '0.12'],
  [0.0001, 14, '0.0001'],
  [0.00001, 14, '1e-05'],
  [5e-324, 17, '4.9406564584124654e-324'],
  [Number.NEGATIVE_INFINITY, 17, '-inf'],
  [Number.NaN, 14, '-nan'],
])('%d to %d significant digits is %s', ([value, precision, text]) => {
  expect(formatG(value, precision)).toBe(text);
});

test('only an exact tie goes to the even digit', () => {
  expect([0.5, 1.5, 2.5, 2.5000000000000004].map((value) => formatF(value, 0))).toEqual(['0', '2', '2', '3']);
  expect([formatF(1.005, 2), formatE(25, 0), formatE(35, 0)]).toEqual(['1.00', '2e+01', '4e+01']);
});

test('%f shows every digit', () => {
  expect([formatF(1e23, 1), formatF(0.1, 20)]).toEqual(['99999999999999991611392.0', '0.10000000000000000555']);
});

test.for([
  ['-12.50', -12.5],
  ['-0', -0],
  ['+.5e1', 5],
  ['5.', 5],
  ['0x1.8p1', 3],
  ['0x20000000000001', 2 ** 53],
  ['0x20000000000001.000000001', 2 ** 53 + 2],
  ['0x3p-1075', 1e-323],
  ['1e999', Number.POSITIVE_INFINITY],
  ['-InFiNiTy', Number.NEGATIVE_INFINITY],
  ['NaN', Number.NaN],
])('%s is a number', ([text, value]) => {
  expect(parseDouble(text)).toBe(value);
});

test.for(['', '-', '.', ' 1', '1 ', '1\n', '1e', '1.2.3', '0x', '0b1', 'infinit', '1\0'])(
  '%j is not a number',
  (text) => {
    expect(parseDouble(text)).toBeUndefined();
  },
);

test('seventeen digits bring every double back', () => {
  const property = fc.property(fc.double(), (value) => Object.is(parseDouble(formatG(value, 17)), value));
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
