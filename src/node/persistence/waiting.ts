import { POSTPONED } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { Guard } from '../../engine/guards.js';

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

/** A promise that is settled from outside. Nobody has to await it. */
export class Deferred<Result = void> {
  readonly promise: Promise<Result>;
  resolve!: (result: Result) => void;
  reject!: (reason: unknown) => void;

  constructor() {
    this.promise = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    this.promise.catch(ignore);
  }
}

/** Clients' requests wait until the task ends. Replicas may still acknowledge, and SHUTDOWN still runs. */
export async function whileRequestsWait(engine: Engine, task: () => Promise<void>): Promise<void> {
  const guard: Guard = {
    rank: 'disk',
    admit: (client, command) => (client.kind === 'replica' || command.name === 'shutdown' ? undefined : POSTPONED),
  };
  engine.guards.set(guard, true);
  try {
    // A command that asks for this ends its unit first.
    await Promise.resolve();
    await task();
  } finally {
    engine.guards.set(guard, false);
    if (!engine.isClosed) engine.dispatcher.retryPostponed();
  }
}
