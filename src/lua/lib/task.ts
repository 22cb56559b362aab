import { LibraryError, type LuaResult, type LuaState, runSteps, type Steps } from '../native.js';

/** Work that keeps its place in fields, so that it runs as plain code and needs a generator only if it runs long. */
export interface Task {
  /** Does at least one step. True when the work is done, false when the fuel ran out first. */
  advance(): boolean;
}

/** Goes on with a task that has run out of fuel. */
export function* continueTask(vm: LuaState, task: Task): Steps<void> {
  do {
    if (vm.mustYield(0)) yield;
  } while (!task.advance());
}

function* concludeLater<T extends Task>(vm: LuaState, task: T, conclude: (task: T) => LuaResult): Steps {
  yield* continueTask(vm, task);
  return conclude(task);
}

/** Runs a task to its end, letting the script be suspended or killed on the way. */
export function runTask<T extends Task>(vm: LuaState, task: T, conclude: (task: T) => LuaResult): LuaResult {
  return task.advance() ? conclude(task) : runSteps(vm, concludeLater(vm, task, conclude));
}

/** How many values one call of a C function can hold in Lua. It bounds both results and nesting. */
export const MOST_STACK_SLOTS = 8000;

export function checkSlots(slots: number, purpose: string): void {
  if (slots > MOST_STACK_SLOTS) throw new LibraryError(`stack overflow (${purpose})`);
}
