import { ArgumentError, FatalError, LibraryError, LuaError, OUT_OF_MEMORY } from './errors.js';
import type { Site } from './site.js';
import type { Frame, LuaState } from './state.js';
import { cString, type LuaResult, type LuaValue } from './values.js';

/** Lua's limit on calls in progress in one coroutine. */
const MOST_FRAMES = 16_384;
const DRIVER_WORDS = 64;

/** The value that a script sees for something thrown. What no script may catch is thrown on. */
export function errorValue(vm: LuaState, thrown: unknown): LuaValue {
  const { site } = vm;
  if (thrown instanceof LuaError) return thrown.value;
  if (thrown instanceof LibraryError) return site.prefix + thrown.message;
  if (thrown instanceof ArgumentError) return site.prefix + describeBadArgument(thrown, site);
  if (!(thrown instanceof RangeError)) throw thrown;
  // The engine ran out of stack or of string length first, perhaps in the middle of an unwinding.
  vm.unwound.length = 0;
  if (!thrown.message.includes('stack')) throw new FatalError(OUT_OF_MEMORY);
  return `${site.prefix}stack overflow`;
}

function describeBadArgument({ position, message }: ArgumentError, { subject }: Site): string {
  const name = cString(subject?.name ?? '?');
  const isMethod = subject?.kind === 'method';
  const shown = isMethod ? position - 1 : position;
  return isMethod && shown === 0
    ? `calling '${name}' on bad self (${message})`
    : `bad argument #${shown} to '${name}' (${message})`;
}

/** Stands for functions that ended in a tail call. Any number in a row take one frame. */
export class TailCalls implements Frame {
  readonly site = undefined;
  count = 1;

  resume(result: LuaResult): LuaResult {
    return result;
  }
}

/** The calls of one coroutine that have left the JavaScript stack, and the loop that resumes them one at a time. */
export class CallStack {
  private frames: Frame[] = [];
  /** The frames that count toward the limit. */
  private callCount = 0;

  constructor(private readonly vm: LuaState) {}

  push(frame: Frame): void {
    const { frames } = this;
    if (frame.site !== undefined) this.callCount++;
    else if (frame instanceof TailCalls && frames.at(-1) instanceof TailCalls) {
      (frames.at(-1) as TailCalls).count += frame.count;
      return;
    }
    frames[frames.length] = frame;
  }

  clear(): void {
    this.frames = [];
    this.callCount = 0;
  }

  /** The frames, innermost first. */
  get waiting(): Frame[] {
    return this.frames.toReversed();
  }

  /** Where the call at this level is waiting, counting from 1 for the innermost. */
  siteAt(level: number): Site | undefined {
    let remaining = level;
    this.vm.burn(Math.min(level, this.frames.length) >> 3);
    for (let at = this.frames.length - 1; at >= 0; at--) {
      const frame = this.frames[at];
      if (frame instanceof TailCalls) remaining -= frame.count;
      else if (frame.site !== undefined) remaining--;
      if (remaining <= 0) return frame.site;
    }
    return undefined;
  }

  /** Hands a result to the innermost frame and goes on until none is left, or until the unwinding has to go further. */
  run(first: LuaResult): LuaResult {
    const { vm } = this;
    const depth = vm.depth + DRIVER_WORDS;
    let result = first;
    let failure: LuaError | undefined;
    for (;;) {
      if (failure === undefined && vm.isUnwinding(result)) {
        this.collect();
        if (!this.handles(vm.unwindReason)) return null;
        result = undefined;
      }
      if (this.callCount > MOST_FRAMES) failure ??= new LuaError(`${vm.site.prefix}stack overflow`);
      const frame = this.frames.pop();
      if (frame === undefined && failure !== undefined) throw failure;
      if (frame === undefined) return result;
      if (frame.site !== undefined) this.callCount--;
      vm.depth = depth;
      try {
        if (failure === undefined) result = frame.resume(result);
        else if (frame.recover !== undefined) {
          result = frame.recover(failure.value);
          failure = undefined;
        } else if (frame.site?.isNative === false) vm.abandonedCalls.push(frame.site);
      } catch (thrown) {
        failure = new LuaError(errorValue(vm, thrown));
      }
    }
  }

  private handles(reason: LuaState['unwindReason']): boolean {
    return reason === 'inspect' || (reason === 'depth' && this === this.vm.mainStack);
  }

  private collect(): void {
    const { unwound } = this.vm;
    for (let frame = unwound.pop(); frame !== undefined; frame = unwound.pop()) this.push(frame);
  }
}
