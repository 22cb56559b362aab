import { LuaError, READONLY_TABLE } from './errors.js';
import type { Site, VariableName } from './site.js';
import type { LuaState } from './state.js';
import { LuaTable } from './table.js';
import { cString, type LuaFunction, type LuaResult, type LuaValue, typeName } from './values.js';

// Indexing and calling, with metamethods. A result of `null` means that the stack is unwinding.

const LONGEST_METATABLE_CHAIN = 100;
export const INVALID_NEXT_KEY = "invalid key to 'next'";

/** Quicker than `instanceof`, since V8 checks the object's shape once for this and for the fields that follow. */
const isTable = (value: LuaValue): value is LuaTable =>
  typeof value === 'object' && (value as LuaTable).array !== undefined;

export function runtimeError(site: Site, message: string): LuaError {
  site.vm.site = site;
  return new LuaError(site.prefix + message);
}

export function typeError(site: Site, action: string, value: LuaValue, name: VariableName | undefined): LuaError {
  const type = typeName(value);
  const culprit = name === undefined ? `a ${type} value` : `${name.kind} '${cString(name.name)}' (a ${type} value)`;
  return runtimeError(site, `attempt to ${action} ${culprit}`);
}

export function metatableOf(vm: LuaState, value: LuaValue): LuaTable | undefined {
  if (value instanceof LuaTable) return value.metatable;
  return typeof value === 'string' ? vm.stringMetatable : undefined;
}

export function metamethod(value: LuaValue, event: string): LuaValue {
  return value instanceof LuaTable ? value.metatable?.getField(event) : undefined;
}

/** What to call in place of a value that may not be a function. */
export function callable(value: LuaValue, site: Site): LuaFunction {
  if (typeof value === 'function') return value;
  const handler = metamethod(value, '__call');
  if (typeof handler === 'function') return (...args) => handler(value, ...args);
  return () => {
    throw typeError(site, 'call', value, site.subject);
  };
}

export function callMetamethod(site: Site, handler: LuaValue, ...args: LuaValue[]): LuaResult {
  const from = site.unnamed;
  return site.vm.callNested(from, callable(handler, from), args);
}

export function index(target: LuaValue, key: LuaValue, site: Site): LuaResult {
  if (isTable(target)) {
    const value = target.get(key);
    if (value !== undefined || target.metatable === undefined) return value;
  }
  return indexByMetatable(target, key, site);
}

/** `index` for a key that is known to be a number. */
export function indexItem(target: LuaValue, key: number, site: Site): LuaResult {
  if (isTable(target)) {
    const value = target.getItem(key);
    if (value !== undefined || target.metatable === undefined) return value;
  }
  return indexByMetatable(target, key, site);
}

/** `index` for a string that is the same each time the site runs. */
export function indexField(target: LuaValue, key: string, site: Site): LuaResult {
  if (isTable(target)) {
    const slot = hintedSlot(target, key, site);
    const value = slot < 0 ? undefined : target.values[slot];
    if (value !== undefined || target.metatable === undefined) return value;
  }
  return indexByMetatable(target, key, site);
}

function hintedSlot(table: LuaTable, key: string, site: Site): number {
  const { keys } = table;
  const hint = site.slotHint;
  if (hint < keys.length && keys[hint] === key) return hint;
  const slot = table.slotOf(key);
  if (slot >= 0) site.slotHint = slot;
  return slot;
}

function indexByMetatable(target: LuaValue, key: LuaValue, site: Site): LuaResult {
  let current = target;
  for (let step = 1; ; step++) {
    const handler = metatableOf(site.vm, current)?.getField('__index');
    if (handler === undefined) {
      if (current instanceof LuaTable) return undefined;
      throw typeError(site, 'index', current, step === 1 ? site.subject : undefined);
    }
    if (typeof handler === 'function') return callMetamethod(site, handler, current, key);
    if (step === LONGEST_METATABLE_CHAIN) break;
    const value = handler instanceof LuaTable ? handler.get(key) : undefined;
    if (value !== undefined) return value;
    current = handler;
  }
  throw runtimeError(site, 'loop in gettable');
}

/** `target[key]` for a library function. */
export function getIndexed(vm: LuaState, target: LuaValue, key: LuaValue): LuaResult {
  return index(target, key, vm.site.insideNative);
}

export function assign(target: LuaValue, key: LuaValue, value: LuaValue, site: Site): LuaResult {
  if (typeof key === 'number') return assignItem(target, key, value, site);
  if (!isPlain(target) || key === undefined) return assignByMetatable(target, key, value, site);
  target.setField(key, value);
  return undefined;
}

export function assignItem(target: LuaValue, key: number, value: LuaValue, site: Site): LuaResult {
  if (!isPlain(target) || Number.isNaN(key)) return assignByMetatable(target, key, value, site);
  target.setItem(key, value);
  return undefined;
}

export function assignField(target: LuaValue, key: string, value: LuaValue, site: Site): LuaResult {
  if (isTable(target) && !target.isReadonly) {
    const slot = hintedSlot(target, key, site);
    if (slot >= 0 && value !== undefined && target.values[slot] !== undefined) {
      target.values[slot] = value;
      return undefined;
    }
  }
  return assign(target, key, value, site);
}

function isPlain(target: LuaValue): target is LuaTable {
  return isTable(target) && target.metatable === undefined && !target.isReadonly;
}

/** The cursor that follows `key`, which had `cursor` before the script last had the chance to change the table. */
export function advanceFrom(table: LuaTable, cursor: number, key: LuaValue, site: Site): number {
  const from = table.renewCursor(cursor, key);
  if (from === undefined) throw runtimeError(site.insideNative, INVALID_NEXT_KEY);
  return table.advance(from);
}

export function checkKey(key: LuaValue, site: Site): void {
  if (key === undefined) throw runtimeError(site, 'table index is nil');
  if (Number.isNaN(key)) throw runtimeError(site, 'table index is NaN');
}

function assignByMetatable(target: LuaValue, key: LuaValue, value: LuaValue, site: Site): LuaResult {
  let current = target;
  for (let step = 0; step < LONGEST_METATABLE_CHAIN; step++) {
    if (!(current instanceof LuaTable)) throw typeError(site, 'index', current, step === 0 ? site.subject : undefined);
    if (current.isReadonly) throw runtimeError(site, READONLY_TABLE);
    checkKey(key, site);
    const handler = metamethod(current, '__newindex');
    if (handler === undefined || current.get(key) !== undefined) {
      current.set(key, value);
      return undefined;
    }
    // Lua makes room for the key before it looks for a handler, which shows in the table's order.
    current.set(key, undefined);
    if (typeof handler === 'function') return callMetamethod(site, handler, current, key, value);
    current = handler;
  }
  throw runtimeError(site, 'loop in settable');
}
