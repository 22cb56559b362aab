/**
 * Everything that a library function needs. It is a plain function of its Lua arguments:
 *
 *     export function createDemoLibrary(vm: LuaState): LuaTable {
 *       return LuaTable.fromFields({
 *         twice: (...args: LuaValue[]) => {
 *           const text = checkString(args, 1);
 *           if (text === '') throw new LibraryError('nothing to repeat');
 *           vm.allocate(text.length * 2);
 *           return text + text; // or vm.many([a, b]), or vm.none()
 *         },
 *         each: (...args: LuaValue[]) => runSteps(vm, each(vm, checkTable(args, 1), checkFunction(args, 2))),
 *       });
 *     }
 *
 * Work that calls back or can run long is a generator, which a function may start at any point:
 *
 *     function* each(vm: LuaState, table: LuaTable, visit: LuaFunction): Steps {
 *       for (const item of table.array) {
 *         let value = vm.callback(visit, item); // or getIndexed(vm, table, key)
 *         if (value === null) value = yield;
 *         if (vm.mustYield(1)) yield;
 *       }
 *       return vm.none();
 *     }
 */
export { callable, getIndexed, metamethod } from './runtime/access.js';
export * from './runtime/arguments.js';
export * from './runtime/errors.js';
export type { LuaState } from './runtime/state.js';
export { runSteps, type Steps } from './runtime/steps.js';
export { LuaTable } from './runtime/table.js';
export * from './runtime/values.js';
