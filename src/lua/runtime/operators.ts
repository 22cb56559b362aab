import { power } from '../../support/math/exponential.js';
import { negated } from '../../support/nan.js';
import type { ArithmeticOperator } from '../syntax/ast.js';
import { callMetamethod, metamethod, runtimeError, typeError } from './access.js';
import type { Site } from './site.js';
import { LuaTable } from './table.js';
import { isTruthy, type LuaResult, type LuaValue, toNumber, toText, typeName } from './values.js';

// What compiled code calls when its inline test for numbers fails. A result of `null` means that the stack is unwinding.

const ARITHMETIC_EVENTS = { '+': '__add', '-': '__sub', '*': '__mul', '/': '__div', '%': '__mod', '^': '__pow' };
const LONGEST_UNCOUNTED_STRING = 1024;
/** V8 joins strings lazily. Past this length we make it copy at once, while the memory has just been asked for. */
const LONGEST_LAZY_STRING = 65_536;

/** Lua's `%`. The product is rounded, so `10 % 0.1` is 0. */
export function modulo(a: number, b: number): number {
  if ((a | 0) === a && (b | 0) === b && a >= 0 && b > 0) return (a | 0) % (b | 0);
  return a - Math.floor(a / b) * b;
}

export function calculate(operator: ArithmeticOperator, a: number, b: number): number {
  switch (operator) {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    case '/':
      return a / b;
    case '%':
      return modulo(a, b);
    case '^':
      return power(a, b);
  }
}

/** An operand of arithmetic in a chunk that cannot have metamethods. */
export function operand(value: LuaValue, site: Site): number {
  const number = toNumber(value);
  if (number === undefined) throw typeError(site, 'perform arithmetic on', value, site.subject);
  return number;
}

function byMetamethod(event: string, a: LuaValue, b: LuaValue, isLeftAtFault: boolean, site: Site): LuaResult {
  const handler = metamethod(a, event) ?? metamethod(b, event);
  if (handler !== undefined) return callMetamethod(site, handler, a, b);
  const action = event === '__concat' ? 'concatenate' : 'perform arithmetic on';
  throw isLeftAtFault ? typeError(site, action, a, site.subject) : typeError(site, action, b, site.other);
}

export function arithmetic(operator: ArithmeticOperator, a: LuaValue, b: LuaValue, site: Site): LuaResult {
  const left = toNumber(a);
  const right = toNumber(b);
  if (left !== undefined && right !== undefined) return calculate(operator, left, right);
  return byMetamethod(ARITHMETIC_EVENTS[operator], a, b, left === undefined, site);
}

export function negate(value: LuaValue, site: Site): LuaResult {
  const number = toNumber(value);
  return number === undefined ? byMetamethod('__unm', value, value, true, site) : negated(number);
}

export function length(value: LuaValue, site: Site): number {
  if (value instanceof LuaTable) return value.length();
  if (typeof value === 'string') return value.length;
  throw typeError(site, 'get length of', value, site.subject);
}

export function concat(a: LuaValue, b: LuaValue, site: Site): LuaResult {
  const left = toText(a);
  const right = toText(b);
  if (left === undefined || right === undefined) return byMetamethod('__concat', a, b, left === undefined, site);
  return left.length + right.length <= LONGEST_UNCOUNTED_STRING ? left + right : concatLong(left, right, site);
}

function concatLong(left: string, right: string, site: Site): string {
  const size = left.length + right.length;
  site.vm.site = site;
  site.vm.allocate(size);
  return size <= LONGEST_LAZY_STRING ? left + right : [left, right].join('');
}

function compareByMetamethod(event: string, a: LuaValue, b: LuaValue, site: Site, isNegated = false): LuaResult {
  const handler = metamethod(a, event);
  if (handler === undefined || handler !== metamethod(b, event)) return undefined;
  return site.vm.after(callMetamethod(site, handler, a, b), (result) => isTruthy(result ?? undefined) !== isNegated);
}

function orFail(result: LuaResult, a: LuaValue, b: LuaValue, site: Site): LuaResult {
  if (result !== undefined) return result;
  const [left, right] = [typeName(a), typeName(b)];
  // Lua tells types apart by their third letter, and so takes a thread for a string.
  const what = left[2] === right[2] ? `two ${left} values` : `${left} with ${right}`;
  throw runtimeError(site, `attempt to compare ${what}`);
}

export function equal(a: LuaValue, b: LuaValue, site: Site): LuaResult {
  if (a === b) return true;
  const result = compareByMetamethod('__eq', a, b, site);
  return result === undefined ? false : result;
}

export function lessThan(a: LuaValue, b: LuaValue, site: Site): LuaResult {
  if (typeof a === 'number' && typeof b === 'number') return a < b;
  if (typeof a === 'string' && typeof b === 'string') return a < b;
  return orFail(compareByMetamethod('__lt', a, b, site), a, b, site);
}

export function lessOrEqual(a: LuaValue, b: LuaValue, site: Site): LuaResult {
  if (typeof a === 'string' && typeof b === 'string') return a <= b;
  const result = compareByMetamethod('__le', a, b, site);
  return orFail(result === undefined ? compareByMetamethod('__lt', b, a, site, true) : result, a, b, site);
}
