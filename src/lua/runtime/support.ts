import { index, runtimeError } from './access.js';
import { TailCalls } from './call-stack.js';
import type { Site } from './site.js';
import type { LuaState } from './state.js';
import { LuaTable } from './table.js';
import { type LuaFunction, type LuaResult, type LuaValue, toNumber } from './values.js';

// Small jobs that compiled code hands off, to stay short.

/** The share of the JavaScript stack that Lua calls may take before they move to the heap: a quarter of Node's. */
export const MOST_STACK_WORDS = 30_000;

/** The name of every compiled function, by which it calls itself and is told from a library function. */
export const COMPILED_FUNCTION_NAME = 'lua';

/** True means that the function must save itself and return. */
export function refuel(site: Site): boolean {
  site.vm.site = site;
  return site.vm.refuel();
}

/** Fuel comes first: a function with very many arguments is too deep at every entry. */
export function checkEntry(depth: number, site: Site): boolean {
  if (site.vm.fuel < 0 && refuel(site)) return true;
  if (depth <= MOST_STACK_WORDS) return false;
  site.vm.unwind('depth');
  return true;
}

/** Passes on the `null` result of a tail call. */
export function leaveByTailCall(vm: LuaState): null {
  return vm.results === null ? vm.save(new TailCalls()) : null;
}

/** The same for a library function, whose caller Lua keeps as a level for `error`. */
export function leaveByLibraryCall(site: Site): null {
  return site.vm.results === null ? site.vm.save({ site, resume: (result) => result }) : null;
}

/** Marks the place of a call whose last argument has just been worked out. */
export function calledFrom<Argument>(argument: Argument, site: Site): Argument {
  site.vm.site = site;
  return argument;
}

/** Calls a library function that is known never to call back or suspend. */
export function callSimple(callee: LuaFunction, site: Site, ...args: LuaValue[]): LuaResult {
  site.vm.site = site;
  return callee(...args);
}

/** Reads a global and its fields, for the error that this raises. */
export function requirePath(path: readonly string[], site: Site): void {
  let value: LuaValue = site.vm.globals;
  for (const key of path) value = index(value, key, site) ?? undefined;
}

export function loopBound(value: LuaValue, position: number, site: Site): number {
  const number = toNumber(value);
  if (number !== undefined) return number;
  throw runtimeError(site, `'for' ${['initial value', 'limit', 'step'][position]} must be a number`);
}

/** The usual case of `table.insert`. False leaves the work to the library. */
export function tryAppend(table: LuaValue, value: LuaValue): boolean {
  if (!(table instanceof LuaTable) || table.isReadonly) return false;
  table.setItem(table.length() + 1, value);
  return true;
}
