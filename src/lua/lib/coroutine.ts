import {
  ArgumentError,
  type Arguments,
  argumentAt,
  LuaError,
  type LuaFunction,
  type LuaResult,
  type LuaState,
  LuaTable,
  type LuaValue,
  toText,
} from '../native.js';
import { LuaThread } from '../runtime/coroutine.js';
import { COMPILED_FUNCTION_NAME } from '../runtime/support.js';

/** Making a coroutine costs as much as this many loop iterations. */
const THREAD_FUEL = 8;

export function createCoroutineLibrary(vm: LuaState): LuaTable {
  const create = (args: Arguments): LuaThread => {
    const body = argumentAt(args, 1);
    if (typeof body !== 'function' || body.name !== COMPILED_FUNCTION_NAME) {
      throw new ArgumentError(1, 'Lua function expected');
    }
    vm.burn(THREAD_FUEL);
    return new LuaThread(vm, body);
  };
  const unwrap = (): LuaResult => {
    const results = vm.results!;
    if (results[0]) return results.length === 2 ? results[1] : vm.many(results.slice(1));
    const message = toText(results[1]);
    throw new LuaError(message === undefined ? results[1] : vm.site.prefix + message);
  };
  return LuaTable.fromFields({
    create: (...args: LuaValue[]) => create(args),
    resume: (...args: LuaValue[]) => checkThread(args).enter(args.slice(1)),
    yield: (...args: LuaValue[]) => LuaThread.yield(vm, args),
    status: (...args: LuaValue[]) => checkThread(args).status,
    running: () => vm.thread,
    wrap: (...args: LuaValue[]): LuaFunction => {
      const thread = create(args);
      return (...values) => vm.after(thread.enter(values), unwrap);
    },
  });
}

function checkThread(args: Arguments): LuaThread {
  const thread = argumentAt(args, 1);
  if (!(thread instanceof LuaThread)) throw new ArgumentError(1, 'coroutine expected');
  return thread;
}
