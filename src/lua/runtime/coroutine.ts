import { CallStack, errorValue } from './call-stack.js';
import { LuaError } from './errors.js';
import { succeed } from './protected-call.js';
import type { Site } from './site.js';
import { type Frame, type LuaState, MOST_NATIVE_DEPTH } from './state.js';
import type { LuaFunction, LuaResult, LuaValue } from './values.js';

/** A coroutine. While it waits, all of its calls are frames on its own stack. */
export class LuaThread implements Frame {
  status: 'suspended' | 'running' | 'normal' | 'dead' = 'suspended';
  readonly stack: CallStack;
  /** Where it was resumed from. To its resumer, a coroutine that is interrupted is one frame waiting there. */
  site: Site;
  private resumer: LuaThread | undefined = undefined;
  private resumerNativeDepth = 0;
  private yielded: readonly LuaValue[] = [];

  constructor(
    private readonly vm: LuaState,
    body: LuaFunction,
  ) {
    this.site = vm.site;
    this.stack = new CallStack(vm);
    this.stack.push({ site: undefined, resume: (args) => body(...vm.all(args)!) });
  }

  /** Gives what `coroutine.resume` does. */
  enter(args: readonly LuaValue[]): LuaResult {
    const { vm } = this;
    if (this.status !== 'suspended') return vm.many([false, `cannot resume ${this.status} coroutine`]);
    if (vm.nativeDepth >= MOST_NATIVE_DEPTH) return vm.many([false, 'C stack overflow']);
    this.site = vm.site;
    this.resumer = vm.thread;
    this.resumerNativeDepth = vm.nativeDepth++;
    if (this.resumer !== undefined) this.resumer.status = 'normal';
    this.status = 'running';
    vm.thread = this;
    return this.resume(vm.many(args));
  }

  resume(input: LuaResult): LuaResult {
    const { vm } = this;
    let result: LuaResult;
    try {
      result = this.stack.run(input);
    } catch (thrown) {
      const error = errorValue(vm, thrown);
      this.leave('dead');
      return vm.many([false, error]);
    }
    if (!vm.isUnwinding(result)) {
      this.leave('dead');
      return succeed(vm, result);
    }
    if (vm.unwindReason !== 'yield') return vm.save(this);
    this.leave('suspended');
    return succeed(vm, vm.many(this.yielded));
  }

  /** The resumer's stack overflowed while this coroutine was running. */
  recover(error: LuaValue): LuaResult {
    while (this.status !== 'dead') this.vm.thread!.leave('dead');
    return this.vm.many([false, error]);
  }

  leave(status: 'suspended' | 'dead'): void {
    const { vm, resumer } = this;
    this.status = status;
    if (status === 'dead') {
      this.stack.clear();
      vm.forgetAbandonedCalls();
    }
    if (resumer !== undefined) resumer.status = 'running';
    this.resumer = undefined;
    vm.thread = resumer;
    vm.nativeDepth = this.resumerNativeDepth;
    vm.site = this.site;
  }

  static yield(vm: LuaState, values: readonly LuaValue[]): LuaResult {
    const { thread } = vm;
    if (thread === undefined || vm.nativeDepth > thread.resumerNativeDepth + 1) {
      throw new LuaError('attempt to yield across metamethod/C-call boundary');
    }
    thread.yielded = values;
    return vm.unwind('yield');
  }
}
