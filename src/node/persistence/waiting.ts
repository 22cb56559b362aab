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
