import { callable } from './access.js';
import { errorValue } from './call-stack.js';
import type { Site } from './site.js';
import type { Frame, LuaState } from './state.js';
import type { LuaResult, LuaValue } from './values.js';

/** Gives `true` and the call's results, or else whatever `onError` makes of the error. */
export function protectedCall(
  vm: LuaState,
  callee: LuaValue,
  args: readonly LuaValue[],
  onError: (error: LuaValue) => LuaResult,
): LuaResult {
  const frame = new ProtectedFrame(vm, onError);
  let result: LuaResult;
  try {
    vm.enterNative(frame.site);
    result = callable(callee, frame.site)(...args);
  } catch (thrown) {
    return frame.recover(errorValue(vm, thrown));
  }
  return vm.isUnwinding(result) ? vm.save(frame) : frame.resume(result);
}

export function succeed(vm: LuaState, result: LuaResult): LuaResult {
  if (result !== null) return vm.many([true, result]);
  const results = vm.results!;
  return vm.many(results.length === 1 ? [true, results[0]] : [true, ...results]);
}

class ProtectedFrame implements Frame {
  readonly site: Site;
  private readonly caller: Site;
  private readonly nativeDepth: number;
  private readonly depth: number;

  constructor(
    private readonly vm: LuaState,
    private readonly onError: (error: LuaValue) => LuaResult,
  ) {
    this.caller = vm.site;
    this.site = vm.site.insideNative;
    this.nativeDepth = vm.nativeDepth;
    this.depth = vm.depth;
  }

  resume(result: LuaResult): LuaResult {
    this.leave();
    return succeed(this.vm, result);
  }

  recover(error: LuaValue): LuaResult {
    this.leave();
    this.vm.forgetAbandonedCalls();
    return this.onError(error);
  }

  private leave(): void {
    const { vm } = this;
    vm.site = this.caller;
    vm.nativeDepth = this.nativeDepth;
    vm.depth = Math.min(vm.depth, this.depth);
  }
}
