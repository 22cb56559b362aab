import { magnitudeOf } from '../../support/nan.js';
import { describe } from '../runtime/describe.js';
import { toNumber, typeName } from '../runtime/values.js';
import { type Expression, literalString } from '../syntax/ast.js';
import type { Analysis, StaticType } from './analysis.js';
import type { Unit } from './unit.js';

/** A standard function that gives one value, and whose usual case is written inline. */
export interface Intrinsic {
  readonly gives: StaticType;
  /** The type that all arguments must have for the inline code; with any other, the library function is called. */
  readonly takes?: 'number' | 'string';
  fits(args: readonly Expression[], analysis: Analysis): boolean;
  /** With `takes`, each argument may be used any number of times. A list argument comes as an array. */
  code(args: readonly string[], unit: Unit): string;
}

const exactly =
  (count: number): Intrinsic['fits'] =>
  (args, analysis) =>
    args.length === count && !analysis.isList(args.at(-1));

const numeric = (count: number, code: Intrinsic['code']): Intrinsic => ({
  gives: 'number',
  takes: 'number',
  fits: exactly(count),
  code,
});

export const INTRINSICS = new Map<string | undefined, Intrinsic>([
  ['type', { gives: 'string', fits: exactly(1), code: ([value], unit) => `${unit.use(typeName)}(${value})` }],
  ['tonumber', { gives: 'any', fits: exactly(1), code: ([value], unit) => `${unit.use(toNumber)}(${value})` }],
  [
    'tostring',
    {
      gives: 'string',
      fits: (args, analysis) => !analysis.hasMetamethods && exactly(1)(args, analysis),
      code: ([value], unit) => `${unit.use(describe)}(vm,${value})`,
    },
  ],
  [
    'select',
    {
      gives: 'number',
      fits: (args) => args.length === 2 && literalString(args[0]) === '#' && args[1].kind === 'vararg',
      code: ([, list]) => `${list}.length`,
    },
  ],
  ['string.len', { gives: 'number', takes: 'string', fits: exactly(1), code: ([text]) => `(${text}).length` }],
  ['math.floor', numeric(1, ([x]) => `Math.floor(${x})`)],
  ['math.ceil', numeric(1, ([x]) => `Math.ceil(${x})`)],
  ['math.abs', numeric(1, ([x], unit) => `${unit.use(magnitudeOf)}(${x})`)],
  ['math.sqrt', numeric(1, ([x]) => `Math.sqrt(${x})`)],
  ['math.min', numeric(2, ([a, b]) => `(${b}<${a}?${b}:${a})`)],
  ['math.max', numeric(2, ([a, b]) => `(${b}>${a}?${b}:${a})`)],
]);
