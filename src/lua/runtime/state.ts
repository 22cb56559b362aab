import { type Bytes, MAX_BYTES_LENGTH } from '../../support/bytes.js';
import { CallStack } from './call-stack.js';
import type { LuaThread } from './coroutine.js';
import { Addresses } from './describe.js';
import { FatalError, LuaError, OUT_OF_MEMORY } from './errors.js';
import { Site } from './site.js';
import { LuaTable } from './table.js';
import type { LuaFunction, LuaResult, LuaValue } from './values.js';

/** What the embedder decides for a running script. */
export interface LuaHost {
  readonly dialect?: LuaDialect;
  /** Asked whenever a slice of fuel is used up. True suspends the run. */
  shouldSuspend(): boolean;
  /** Asked after each slice and before each large allocation. True ends the run with "not enough memory". */
  isMemoryLow(pendingBytes: number): boolean;
  /** What `collectgarbage('count')` and `gcinfo` report. */
  usedBytes?(): number;
}

/** Where servers have changed their Lua. With none of these, it is that of Redis 7.0. */
export interface LuaDialect {
  /** Valkey's build, which has another hash for strings, and so another order in tables. */
  readonly isValkey?: boolean;
  /** cjson can mark a table as an array, so that an empty one stays `[]`. */
  readonly marksJsonArrays?: boolean;
}

/** A call that has left the JavaScript stack. */
export interface Frame {
  /** Where the call is waiting, if it is one that `error` counts as a level. */
  readonly site: Site | undefined;
  /** Goes on, given the result of the call that it was waiting for. */
  resume(result: LuaResult): LuaResult;
  /** Goes on after that call failed. Frames without it are dropped. */
  recover?(error: LuaValue): LuaResult;
  /** For a call of a Lua function: the locals in scope, if its chunk has a probe. */
  locals?(): [name: Bytes, value: LuaValue][];
}

/** Why frames are leaving the JavaScript stack. */
export type UnwindReason = 'suspend' | 'depth' | 'yield' | 'inspect';

/** A unit of fuel is about one short loop iteration, or 64 bytes handled. */
const FUEL_PER_SLICE = 20_000;
const BYTES_PER_FUEL = 64;
/** Any step may copy or compare the longest string around, so slices shrink to keep that work under this bound. */
const MOST_BYTES_PER_SLICE = 2 ** 25;
/** From this length on, a string that enters a script shortens its slices. */
export const NOTABLE_SIZE = 4096;
/** For the long strings that an earlier run may have kept, slices shrink no further than this, which costs little. */
const LEAST_INHERITED_FUEL = 1024;
const SMALLEST_PROBED_BYTES = 2 ** 20;
/** Lua's limit on calls made by libraries and metamethods, inside one another. */
export const MOST_NATIVE_DEPTH = 200;

const NO_RESULTS: readonly LuaValue[] = [];

/** The registers of one Lua machine, shared by compiled code and the libraries. */
export class LuaState {
  fuel = FUEL_PER_SLICE;
  /** An estimate of the JavaScript stack in use, in words. */
  depth = 0;
  nativeDepth = 0;
  /** The place of the call in progress. */
  site: Site = new Site(this, { source: '=?', short: '?' }, 0).insideNative;
  /** The values behind a `null` result; `null` while the stack is unwinding. Never written to. */
  results: readonly LuaValue[] | null = NO_RESULTS;
  unwindReason: UnwindReason = 'suspend';
  /** The frames that have left the stack so far, innermost first. */
  unwound: Frame[] = [];
  /** Where the calls were waiting that the error in flight has ended, innermost first. */
  readonly abandonedCalls: Site[] = [];
  /** The line of the last `return` that may have given the script's result a fraction or a table. */
  returnLine = 0;
  /** The running coroutine. */
  thread: LuaThread | undefined = undefined;
  readonly mainStack: CallStack = new CallStack(this);
  readonly addresses = new Addresses();
  globals = new LuaTable();
  stringMetatable = new LuaTable();
  private sliceFuel = FUEL_PER_SLICE;

  constructor(readonly host: LuaHost) {}

  /** Returns any number of values: `return vm.many([a, b])`. */
  many(values: readonly LuaValue[]): null {
    this.results = values;
    return null;
  }

  /** Returns no value, which is not the same as nil: `return vm.none()`. */
  none(): null {
    this.results = NO_RESULTS;
    return null;
  }

  /** The first value behind a `null` result, or `null` if the stack is unwinding. */
  first(): LuaResult {
    const { results } = this;
    if (results === null) return null;
    return results.length > 0 ? results[0] : undefined;
  }

  /** All values of a result, or `null` if the stack is unwinding. */
  all(result: LuaResult): readonly LuaValue[] | null {
    return result === null ? this.results : [result];
  }

  /** Pays for work done. The script is checked at its next loop or call. */
  burn(fuel: number): void {
    this.fuel = Math.max(this.fuel - fuel, -1) | 0;
  }

  /** Pays for work inside steps, which must `yield` at once if this gives true. */
  mustYield(fuel: number): boolean {
    this.burn(fuel);
    return this.fuel < 0 && this.refuel();
  }

  /** Call before making a string or list of this size. It burns fuel to match, and throws if there is no room. */
  allocate(bytes: number): void {
    if (bytes >= SMALLEST_PROBED_BYTES && (bytes > MAX_BYTES_LENGTH || this.host.isMemoryLow(bytes))) {
      throw new FatalError(OUT_OF_MEMORY);
    }
    this.noteSize(bytes);
  }

  /** Call when a string or list of this size enters the script from outside. */
  noteSize(bytes: number): void {
    this.burn((bytes / BYTES_PER_FUEL) | 0);
    if (bytes * this.sliceFuel <= MOST_BYTES_PER_SLICE) return;
    this.sliceFuel = (MOST_BYTES_PER_SLICE / bytes) | 0;
    this.fuel = Math.min(this.fuel, this.sliceFuel);
  }

  /** Starts a new slice. True means that the run is being suspended and the caller must save itself. */
  refuel(): boolean {
    this.fuel = this.sliceFuel;
    // A script that could catch this would go on growing.
    if (this.host.isMemoryLow(0)) throw new FatalError(OUT_OF_MEMORY);
    if (!this.host.shouldSuspend()) return false;
    this.unwind('suspend');
    return true;
  }

  /** Makes every frame on the JavaScript stack save itself and return. */
  unwind(reason: UnwindReason): null {
    this.unwindReason = reason;
    this.results = null;
    return null;
  }

  save(frame: Frame): null {
    this.unwound.push(frame);
    return null;
  }

  /** Calls a function from a library. Gives its first value, or `null` if the stack is unwinding. */
  callback(callee: LuaFunction, ...args: LuaValue[]): LuaResult {
    return this.callNested(this.site.insideNative, callee, args);
  }

  /** A call that no coroutine may yield across. */
  callNested(from: Site, callee: LuaFunction, args: readonly LuaValue[]): LuaResult {
    const { site, depth } = this;
    this.enterNative(from);
    let result = args.length === 2 ? callee(args[0], args[1]) : callee(...args);
    if (result === null) result = this.first();
    if (result === null) return this.save(new CallbackFrame(this, site));
    this.nativeDepth--;
    this.site = site;
    this.depth = depth;
    return result;
  }

  enterNative(from: Site): void {
    this.site = from;
    if (++this.nativeDepth >= MOST_NATIVE_DEPTH) throw new LuaError(`${from.prefix}C stack overflow`);
  }

  /** Call when an error has been caught. */
  forgetAbandonedCalls(): void {
    if (this.abandonedCalls.length > 0) this.abandonedCalls.length = 0;
  }

  isUnwinding(result: LuaResult): boolean {
    return result === null && this.results === null;
  }

  /** Passes the result of a call to `next`: now, or once the call has been resumed and has returned. */
  after(result: LuaResult, next: (result: LuaResult) => LuaResult): LuaResult {
    return this.isUnwinding(result) ? this.save({ site: undefined, resume: next }) : next(result);
  }

  /** Makes the next check ask the embedder. */
  endSlice(): void {
    this.fuel = -1;
  }

  /**
   * Gives a new run a full slice. Call it before noting the size of the run's input.
   * @param seesEarlierValues Whether the run can reach what earlier ones left in upvalues.
   */
  reset(seesEarlierValues = false): void {
    this.sliceFuel = seesEarlierValues ? Math.max(this.sliceFuel, LEAST_INHERITED_FUEL) : FUEL_PER_SLICE;
    this.fuel = this.sliceFuel;
  }
}

class CallbackFrame implements Frame {
  readonly site = undefined;

  constructor(
    private readonly vm: LuaState,
    private readonly caller: Site,
  ) {}

  resume(result: LuaResult): LuaResult {
    this.vm.nativeDepth--;
    this.vm.site = this.caller;
    return result === null ? this.vm.first() : result;
  }
}
