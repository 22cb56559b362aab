import { describe, LibraryError, LuaError, LuaTable, LuaVm } from '../../src/lua/index.js';

export const strictMetatable = () =>
  LuaTable.fromFields({
    __index: (_, name) => {
      throw new LibraryError(`Script attempted to access nonexistent global variable '${name}'`);
    },
  });

/** A machine with globals as strict as Redis's. */
export function createMachine(host = {}, fields = {}) {
  const vm = new LuaVm({ shouldSuspend: () => false, isMemoryLow: () => false, ...host });
  vm.globals = vm.createGlobals(fields, strictMetatable());
  return vm;
}

/** A machine that runs out of fuel, and is suspended, at every point where that can happen. */
export function createStutteringMachine() {
  const vm = createMachine({ shouldSuspend: () => true });
  Object.defineProperty(vm, 'fuel', { get: () => -1, set: () => {} });
  return vm;
}

/** Runs a script to its end, and gives its first result or a line that describes its error. */
export function evaluate(vm, source) {
  const main = vm.compile(source, '@user_script');
  if (main instanceof LuaError) return `syntax: ${main.value}`;
  vm.reset();
  let result = vm.run(main);
  while (result === null && vm.failure === undefined) result = vm.resume();
  return result === null ? `error on line ${vm.failure.line}: ${describe(vm, vm.failure.value)}` : result;
}

/** Gives a script `show(...)`, which lists its arguments as text, without moving any of its lines. */
export const withShow = (source) =>
  "local function show(...) local t = {...} for i = 1, select('#', ...) do " +
  `t[i] = type(t[i]) == 'table' and 'table' or tostring(t[i]) end return table.concat(t, ' ') end do ${source}\nend`;
