import type { Engine } from '../engine/engine.js';

export const nextTurn = ({ platform }: Engine): Promise<void> => new Promise((resolve) => platform.defer(resolve));

/** Runs the task while no unit is suspended. It never runs if the engine closes first. */
export function whenIdle<Result>({ dispatcher }: Engine, task: () => Result): Promise<Result> {
  return new Promise((resolve, reject) => {
    dispatcher.whenIdle(() => {
      try {
        resolve(task());
      } catch (thrown) {
        reject(thrown);
      }
    });
  });
}

/** For a failure that is reported elsewhere, or that changes nothing. */
export function ignore(): void {}

export const reasonOf = (thrown: unknown): string => (thrown instanceof Error ? thrown.message : String(thrown));
