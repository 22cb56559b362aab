import type { Site } from './site.js';
import type { Frame, LuaState } from './state.js';
import type { LuaResult, LuaValue } from './values.js';

/**
 * Library work that can be suspended. It yields only while the stack is unwinding: after `vm.mustYield` gave true,
 * or after a callback or metamethod gave `null`, in which case the `yield` gives that call's value.
 */
export type Steps<Result = LuaResult> = Generator<undefined, Result, LuaValue>;

export function runSteps(vm: LuaState, steps: Steps): LuaResult {
  return advance(vm, steps, vm.site, undefined);
}

function advance(vm: LuaState, steps: Steps, caller: Site, input: LuaValue): LuaResult {
  const step = steps.next(input);
  return step.done ? step.value : vm.save(new StepsFrame(vm, steps, caller));
}

class StepsFrame implements Frame {
  readonly site: Site;

  constructor(
    private readonly vm: LuaState,
    private readonly steps: Steps,
    private readonly caller: Site,
  ) {
    this.site = caller.insideNative;
  }

  resume(result: LuaResult): LuaResult {
    this.vm.site = this.caller;
    return advance(this.vm, this.steps, this.caller, result ?? undefined);
  }
}
