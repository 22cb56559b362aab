/**
 * Lua 5.1, compiled to JavaScript.
 *
 *     const vm = new LuaVm({ shouldSuspend: () => false, isMemoryLow: () => false });
 *     vm.globals = vm.createGlobals({ answer: 42 });
 *     const main = vm.compile('return answer + 1', '@example');
 *     if (main instanceof LuaError) return main.value;
 *     vm.reset();
 *     let result = vm.run(main);
 *     while (result === null && vm.failure === undefined) result = vm.resume(); // or vm.kill()
 */
export * from './native.js';
export { describe } from './runtime/describe.js';
export { FatalError } from './runtime/errors.js';
export type { Probe } from './runtime/probe.js';
export type { Site } from './runtime/site.js';
export { type Frame, type LuaDialect, type LuaHost, NOTABLE_SIZE } from './runtime/state.js';
export { tableOfStores } from './runtime/table-constructors.js';
export { powerOfTwoFrom } from './runtime/table-sizes.js';
export { missingGlobal } from './runtime/traceback.js';
export { type CompileOptions, type LuaFailure, LuaVm } from './vm.js';
