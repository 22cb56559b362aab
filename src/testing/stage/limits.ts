// What a run could not control, in sentences for the result.
import type { Offer } from './offers.js';
import type { Player } from './player.js';
import type { Stage } from './stage.js';

export const UNKNOWN_CLIENT =
  'Callers that share a connection ran in the order in which they wrote. It is varied only for ioredis and node-redis.';

/** For a command that is about to run. */
export function noteUntriedAt({ player, link }: Offer, { limits, settings }: Stage): void {
  const { name, activity } = player.owner;
  if (link.wire.peer === undefined) limits.add('A client outside this thread sent commands, at times of its own.');
  if (player.isDone || activity.liveTimers().length === 0 || settings.faults.includes('slow-reply')) return;
  limits.add(
    `Each reply came before the timer that ${name} had running. To let a timer win, add the fault 'slow-reply'.`,
  );
}

/** A timer that has lost a race with a reply is no loss, but one that was set after the last command may be. */
export function noteLeftTimers({ isDone, owner }: Player, { limits }: Stage): void {
  if (!isDone || !owner.activity.liveTimers().some((timer) => timer.isAwaited && !timer.wasPassedOver)) return;
  limits.add(`${owner.name} returned with a timer still set. What that would have done was not run.`);
}

export function noteOutsideTalk({ owner }: Player, { limits }: Stage): void {
  if (owner.activity.outsideTalk === undefined) return;
  limits.add(`${owner.name} talked to another server. The order of what happened there was not varied.`);
}
