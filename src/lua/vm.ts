import type { Bytes } from '../support/bytes.js';
import type { Specialiser } from './compiler/analysis.js';
import { compileChunk } from './compiler/compile.js';
import { orderLibraries } from './lib/library-order.js';
import { createStandardGlobals, nameFunctions } from './lib/standard.js';
import { errorValue } from './runtime/call-stack.js';
import { FatalError, LuaError } from './runtime/errors.js';
import type { Probe } from './runtime/probe.js';
import type { Site } from './runtime/site.js';
import { type LuaHost, LuaState } from './runtime/state.js';
import { hashStringsWith, murmurHash, shiftHash } from './runtime/string-hash.js';
import { LuaTable } from './runtime/table.js';
import { chargeTableWorkTo } from './runtime/table-work.js';
import { takeCallStack } from './runtime/traceback.js';
import type { LuaFunction, LuaResult, LuaValue } from './runtime/values.js';
import { Layout } from './syntax/layout.js';
import { parse } from './syntax/parser.js';

/** An error that ended a run, and the place of the innermost Lua function at the time. */
export interface LuaFailure {
  readonly value: LuaValue;
  /** The chunk's name as it was given, such as "@user_script". */
  readonly source: Bytes;
  readonly line: number;
  /** Where each call in progress had got to, innermost first. */
  readonly calls: readonly Site[];
  /** Memory ran out, which the script had no chance to catch. */
  readonly isFatal?: true;
}

export interface CompileOptions {
  /** The globals that the chunk will run under, whose read-only contents are bound now. By default, the current ones. */
  readonly globals?: LuaTable;
  /** A second set that it may run under too. Reading a missing key of this table, or of one in it, must be an error. */
  readonly loadGlobals?: LuaTable;
  /** What the embedder was sent, which the chunk's sites then carry. */
  readonly text?: Bytes;
  /** Compiles a slower chunk, which reports its lines and branches, and whose suspended calls show their locals. */
  readonly probe?: Probe;
}

/** The room that Lua has for a chunk's name in syntax errors, and in all others. */
const SYNTAX_NAME_BYTES = 80;
const RUNTIME_NAME_BYTES = 60;

/** A Lua machine. It runs one script at a time. */
export class LuaVm extends LuaState {
  /** Why the last `run` or `resume` gave `null`: its error, or nothing if it is suspended. */
  failure: LuaFailure | undefined = undefined;
  private readonly stringHash = this.host.dialect?.isValkey ? murmurHash : shiftHash;
  private readonly standard = createStandardGlobals(this, (source, name) => this.compileWith(source, name, {}, true));
  private readonly libraryNames = nameFunctions(this.standard);
  private readonly specialisers = new Map<LuaValue, Specialiser>();

  constructor(host: LuaHost) {
    super(host);
    this.stringMetatable = LuaTable.fromFields({ __index: this.standard.string }).freeze();
  }

  /**
   * Read-only globals: the standard libraries and `fields`. A field that starts as nil is a variable of the embedder's,
   * which it sets with `globals.values[slot] = table`, having asked once for `globals.slotOf(name)`.
   * @param metatable Its `__index` must raise an error.
   */
  createGlobals(fields: Readonly<Record<string, LuaValue>>, metatable?: LuaTable): LuaTable {
    const globals = LuaTable.fromFields({ _G: true, ...this.standard, ...fields });
    globals.setField('_G', globals);
    globals.metatable = metatable;
    orderLibraries(globals, this.host.dialect);
    return globals.freeze();
  }

  /** Lets a function replace itself, wherever a chunk is known to call it with a literal string first. */
  specialise(callee: LuaFunction, specialiser: Specialiser): void {
    this.specialisers.set(callee, specialiser);
  }

  /** Gives the chunk's main function, which can be run any number of times, or its syntax error. */
  compile(source: Bytes, chunkName: Bytes, options: CompileOptions = {}): LuaFunction | LuaError {
    return this.compileWith(source, chunkName, options, false);
  }

  /** Calls with no arguments or with two. Gives the first result, or `null` if it failed or is suspended: see `failure`. */
  run(main: LuaFunction, first?: LuaValue, second?: LuaValue): LuaResult {
    this.depth = 0;
    // Redis's own call of the script is the first.
    this.nativeDepth = 1;
    let result: LuaResult;
    chargeTableWorkTo(this);
    hashStringsWith(this.stringHash);
    try {
      result = first === undefined ? main() : main(first, second);
    } catch (thrown) {
      return this.fail(thrown);
    } finally {
      chargeTableWorkTo(undefined);
    }
    if (result === null) result = this.first();
    return result === null ? this.drive(null) : result;
  }

  /** Goes on with a suspended run, and answers as `run` does. */
  resume(): LuaResult {
    return this.drive(undefined);
  }

  /** Drops a suspended run, with no chance for it to react. Tells where it had got to. */
  kill(): LuaFailure {
    for (const { site } of this.mainStack.waiting) if (site?.isNative === false) this.abandonedCalls.push(site);
    const failure = this.failureHere(undefined);
    this.abandon();
    return failure;
  }

  private drive(input: LuaResult): LuaResult {
    this.failure = undefined;
    this.depth = 0;
    chargeTableWorkTo(this);
    hashStringsWith(this.stringHash);
    try {
      const result = this.mainStack.run(input);
      return result === null ? this.first() : result;
    } catch (thrown) {
      return this.fail(thrown);
    } finally {
      chargeTableWorkTo(undefined);
    }
  }

  private fail(thrown: unknown): null {
    try {
      this.failure = this.failureHere(errorValue(this, thrown));
      return null;
    } catch (uncatchable) {
      if (!(uncatchable instanceof FatalError)) throw uncatchable;
      this.failure = { ...this.failureHere(uncatchable.value), isFatal: true };
      return null;
    } finally {
      this.abandon();
    }
  }

  private failureHere(value: LuaValue): LuaFailure {
    return { value, source: this.site.chunk.source, line: this.site.line, calls: takeCallStack(this) };
  }

  private abandon(): void {
    while (this.thread !== undefined) this.thread.leave('dead');
    this.mainStack.clear();
    this.unwound.length = 0;
    this.forgetAbandonedCalls();
  }

  private compileWith(
    text: Bytes,
    source: Bytes,
    options: CompileOptions,
    isFromScript: boolean,
  ): LuaFunction | LuaError {
    const { globals = this.globals, loadGlobals, probe } = options;
    hashStringsWith(this.stringHash);
    const probing = probe && { probe, layout: new Layout(), branchHooks: new Map() };
    const { libraryNames, specialisers } = this;
    const name = { source, short: shorten(source, RUNTIME_NAME_BYTES), text: options.text };
    try {
      const chunk = parse(
        text,
        shorten(source, SYNTAX_NAME_BYTES),
        isFromScript ? this.nativeDepth : 0,
        probing?.layout,
      );
      return compileChunk(chunk, {
        vm: this,
        name,
        globals,
        loadGlobals,
        isFromScript,
        libraryNames,
        specialisers,
        probing,
      });
    } catch (thrown) {
      if (thrown instanceof LuaError) return thrown;
      if (thrown instanceof RangeError) return new LuaError(`${name.short}: chunk has too many syntax levels`);
      throw thrown;
    }
  }
}

/** A chunk's name as messages show it: "=name" and "@file" lose their mark, and anything else is source text. */
function shorten(name: Bytes, room: number): Bytes {
  if (name.startsWith('=')) return name.slice(1, room);
  if (name.startsWith('@')) return name.length - 1 > room - 8 ? `...${name.slice(8 - room)}` : name.slice(1);
  const [start] = name.slice(0, room - 17).split(/[\r\n]/, 1);
  return `[string "${start}${start.length < name.length ? '...' : ''}"]`;
}
