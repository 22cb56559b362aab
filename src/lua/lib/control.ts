import type { Bytes } from '../../support/bytes.js';
import {
  type Arguments,
  argumentAt,
  checkAny,
  checkFunction,
  checkString,
  cString,
  getIndexed,
  isTruthy,
  LibraryError,
  LuaError,
  type LuaFunction,
  type LuaResult,
  type LuaState,
  LuaTable,
  type LuaValue,
  optionalInt,
  optionalString,
  runSteps,
  type Steps,
  toText,
} from '../native.js';
import { protectedCall } from '../runtime/protected-call.js';
import { MOST_NATIVE_DEPTH } from '../runtime/state.js';

export type Compile = (source: Bytes, chunkName: Bytes) => LuaFunction | LuaError;

/** Compiling a byte takes about as long as copying this many. */
const COMPILE_COST_FACTOR = 16;

/** The global functions that raise and catch errors, and that load code. */
export function createControlFunctions(vm: LuaState, compile: Compile): Record<string, LuaFunction> {
  const load = (source: Bytes, chunkName: Bytes): LuaResult => {
    vm.allocate(source.length * COMPILE_COST_FACTOR);
    vm.burn(source.length + 1000);
    const outcome = compile(source, cString(chunkName));
    return outcome instanceof LuaError ? vm.many([undefined, outcome.value]) : outcome;
  };
  const onPcallError = (error: LuaValue): LuaResult => unwrapError(vm, error);
  return {
    error: (...args) => raise(vm, args),
    assert: (...args) => {
      if (isTruthy(checkAny(args, 1))) return args.length === 1 ? args[0] : vm.many(args);
      throw new LibraryError(cString(optionalString(args, 2, 'assertion failed!')));
    },
    // Given nothing to call, Redis's `pcall` calls its own success flag.
    pcall: (...args) => protectedCall(vm, args.length === 0 ? true : args[0], args.slice(1), onPcallError),
    xpcall: (...args) => {
      const handler = checkAny(args, 2);
      return protectedCall(vm, args[0], [], (error) => handle(vm, handler, error, vm.nativeDepth));
    },
    loadstring: (...args) => {
      const source = checkString(args, 1);
      return load(source, optionalString(args, 2, source));
    },
    load: (...args) => {
      const chunkName = optionalString(args, 2, '=(load)');
      const reader = checkFunction(args, 1);
      const { site } = vm;
      const read: LuaFunction = () => runSteps(vm, readPieces(vm, reader, site.prefix));
      const outcome = protectedCall(vm, read, [], (error) => vm.many([false, error]));
      return vm.after(outcome, () => {
        const [isRead, value] = vm.results!;
        return isRead ? load(value as Bytes, chunkName) : vm.many([undefined, value]);
      });
    },
  };
}

function raise(vm: LuaState, args: Arguments): LuaResult {
  const level = optionalInt(args, 2, 1);
  const value = argumentAt(args, 1);
  const message = toText(value);
  if (message === undefined || level <= 0) throw new LuaError(value);
  if (level === 1) throw new LuaError(vm.site.prefix + message);
  // The callers can be seen only once they have left the JavaScript stack.
  return vm.after(vm.unwind('inspect'), () => {
    const site = (vm.thread?.stack ?? vm.mainStack).siteAt(level);
    throw new LuaError((site?.prefix ?? '') + message);
  });
}

/** Redis's `pcall` gives an error table's `err` in place of the table if it is text, and else after it. */
function unwrapError(vm: LuaState, error: LuaValue): LuaResult {
  if (!(error instanceof LuaTable)) return vm.many([false, error]);
  return vm.after(getIndexed(vm, error, 'err'), (result) => {
    const text = result ?? undefined;
    return vm.many(toText(text) === undefined ? [false, error, text] : [false, text]);
  });
}

/** An error in the handler goes to the handler too, as long as Lua would have room for one more nested call. */
function handle(vm: LuaState, handler: LuaValue, error: LuaValue, depth: number): LuaResult {
  if (typeof handler !== 'function' || depth >= MOST_NATIVE_DEPTH) return vm.many([false, 'error in error handling']);
  vm.burn(16);
  const outcome = protectedCall(vm, handler, [error], (nested) => handle(vm, handler, nested, depth + 1));
  return vm.after(outcome, () => vm.many([false, argumentAt(vm.results!, 2)]));
}

function* readPieces(vm: LuaState, reader: LuaFunction, position: Bytes): Steps {
  let source = '';
  for (;;) {
    let value = vm.callback(reader);
    if (value === null) value = yield;
    const piece = value === undefined ? '' : toText(value);
    if (piece === undefined) throw new LuaError(`${position}reader function must return a string`);
    if (piece === '') return source;
    source += piece;
    if (vm.mustYield(1)) yield;
  }
}
