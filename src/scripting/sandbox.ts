import {
  type CompileOptions,
  cString,
  LibraryError,
  type LuaError,
  type LuaFunction,
  type LuaResult,
  LuaTable,
  type LuaValue,
  LuaVm,
  toText,
} from '../lua/index.js';
import type { Bytes } from '../support/bytes.js';
import { createRedisTable, type DebugHooks } from './redis-table.js';
import type { Runner } from './runner.js';
import { errorTable, stringsToLua } from './to-lua.js';

/** The metatable that makes reading a missing field an error. */
export const strictMetatable = (): LuaTable =>
  LuaTable.fromFields({
    __index: (_table: LuaValue, key: LuaValue) => {
      const name = toText(key);
      throw new LibraryError(
        name === undefined
          ? 'Second argument to luaProtectedTableError must be a string or number'
          : `Script attempted to access nonexistent global variable '${cString(name)}'`,
      );
    },
  });

/** A Lua machine with Redis's globals. As in Redis, EVAL scripts share one, and functions another. */
export class Sandbox {
  readonly vm: LuaVm;
  readonly globals: LuaTable;
  private readonly keysSlot: number;
  private readonly argvSlot: number;

  constructor(
    readonly runner: Runner,
    readonly kind: 'script' | 'function',
    debugHooks?: DebugHooks,
    hasServerTable = runner.engine.compat.serverTable,
  ) {
    this.vm = new LuaVm(runner);
    const redis = createRedisTable(this.vm, runner, kind, debugHooks);
    const handleError = (value: LuaValue): LuaValue =>
      value instanceof LuaTable ? value : errorTable(`ERR ${toText(value)}`);
    const ofScripts = {
      KEYS: undefined,
      ARGV: undefined,
      __redis__err__handler: handleError,
      ...(hasServerTable && { __server__err__handler: handleError }),
    };
    const { compat, platform } = runner.engine;
    const os = LuaTable.fromFields({ clock: () => platform.monotonicMs() / 1000 });
    this.globals = this.vm.createGlobals(
      {
        redis,
        ...(hasServerTable && { server: redis }),
        ...(compat.scriptClock && { os }),
        ...(kind === 'script' && ofScripts),
      },
      strictMetatable(),
    );
    this.vm.globals = this.globals;
    this.keysSlot = this.globals.slotOf('KEYS');
    this.argvSlot = this.globals.slotOf('ARGV');
  }

  /** `text` is the script as it was sent, and `body` that without its `#!` line. */
  compile(text: Bytes, body: Bytes, options: Pick<CompileOptions, 'loadGlobals' | 'probe'>): LuaFunction | LuaError {
    const { loadGlobals, probe = this.runner.coverage?.probeFor(text) } = options;
    return this.vm.compile(body, `@user_${this.kind}`, { globals: this.globals, loadGlobals, text, probe });
  }

  /** Starts `main` with the keys and arguments of an EVAL or FCALL request. */
  start(main: LuaFunction, request: Bytes[], keyCount: number): LuaResult {
    const { vm } = this;
    vm.reset(this.kind === 'function');
    const keys = stringsToLua(vm, request, 3, 3 + keyCount);
    const argv = stringsToLua(vm, request, 3 + keyCount, request.length);
    if (this.kind === 'function') return vm.run(main, keys, argv);
    this.globals.values[this.keysSlot] = keys;
    this.globals.values[this.argvSlot] = argv;
    return vm.run(main);
  }
}
