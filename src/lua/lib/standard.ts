import { type LuaState, LuaTable, type LuaValue } from '../native.js';
import { createBaseFunctions } from './base.js';
import { createBitLibrary } from './bit.js';
import { createCjsonLibrary } from './cjson.js';
import { createCmsgpackLibrary } from './cmsgpack.js';
import { type Compile, createControlFunctions } from './control.js';
import { createCoroutineLibrary } from './coroutine.js';
import { createMathLibrary } from './math.js';
import { createStringLibrary } from './string.js';
import { createStructLibrary } from './struct.js';
import { createTableLibrary } from './table.js';

export function createStandardGlobals(vm: LuaState, compile: Compile): Record<string, LuaValue> {
  return {
    _VERSION: 'Lua 5.1',
    ...createBaseFunctions(vm),
    ...createControlFunctions(vm, compile),
    coroutine: createCoroutineLibrary(vm),
    table: createTableLibrary(vm),
    string: createStringLibrary(vm),
    math: createMathLibrary(vm),
    bit: createBitLibrary(),
    cjson: createCjsonLibrary(vm),
    cmsgpack: createCmsgpackLibrary(vm),
    struct: createStructLibrary(vm),
  };
}

/** Names such as "type" and "math.floor", by which the compiler knows the functions that it can inline. */
export function nameFunctions(globals: Readonly<Record<string, LuaValue>>): Map<LuaValue, string> {
  const names = new Map<LuaValue, string>();
  for (const [name, value] of Object.entries(globals)) {
    if (typeof value === 'function') names.set(value, name);
    if (!(value instanceof LuaTable)) continue;
    value.values.forEach((member, slot) => {
      if (typeof member === 'function') names.set(member, `${name}.${value.keys[slot]}`);
    });
  }
  return names;
}
