import { settle } from '../embedded/idle.js';
import { LONGEST_TIMER_MS } from '../engine/clock.js';
import type { Engine } from '../engine/engine.js';
import { isFake } from '../node/net/real-timers.js';

/** Clients send and connect with these. They involve no time, so a test loses little if they stay real. */
export const NEEDED_BY_CLIENTS = ['nextTick', 'queueMicrotask', 'setImmediate', 'clearImmediate'];

const SYNC_MOVES = [
  'advanceTimersByTime',
  'advanceTimersToNextTimer',
  'runOnlyPendingTimers',
  'setSystemTime',
] as const;
const ASYNC_MOVES = ['advanceTimersToNextTimerAsync', 'runOnlyPendingTimersAsync', 'runAllTimersAsync'] as const;
/** A client that never rests must not keep time from moving. */
const PATIENCE_MS = 1000;

type Move = (...args: unknown[]) => unknown;

/** What Jest's and Vitest's fake timers have in common. */
type Timers = Record<(typeof SYNC_MOVES | typeof ASYNC_MOVES)[number] | 'advanceTimersByTimeAsync', Move>;

/**
 * Stops at each timer and each blocking timeout until the clients have done what follows from it. Left alone, fake
 * time would race on during a round trip, and a lock could run out between two commands. Gives the time that is left.
 */
async function advanceInSteps(engine: Engine, globals: typeof globalThis, ms: number, toNext: Move): Promise<number> {
  let leftMs = ms;
  while (leftMs > 0 && (await settle(engine, 0, PATIENCE_MS)) && isFake(globals.setTimeout)) {
    const startMs = globals.Date.now();
    const { clock } = engine;
    const untilAlarmMs = clock.isFrozen ? leftMs : (clock.nextAlarmMs() ?? Number.POSITIVE_INFINITY) - clock.nowMs();
    const stepMs = Math.max(1, Math.min(leftMs, untilAlarmMs, LONGEST_TIMER_MS));
    const stop = globals.setTimeout(() => {}, stepMs);
    await toNext();
    globals.clearTimeout(stop);
    clock.ringDueAlarms();
    // A timer's callback may have set the date.
    leftMs -= Math.max(0, Math.min(globals.Date.now() - startMs, stepMs));
  }
  return Math.max(0, leftMs);
}

/** Makes a runner's ways to move fake time come after the commands that were sent to the file's instance. */
export function orderAfterCommands(runnerTimers: object, globals: typeof globalThis): void {
  const timers = runnerTimers as Timers;
  const original = (name: keyof Timers): Move => timers[name].bind(timers);
  const [toNext, advance] = [original('advanceTimersToNextTimerAsync'), original('advanceTimersByTimeAsync')];
  const whenSettled =
    (move: Move): Move =>
    async (...args) => {
      await settle(globals.atomis.engine, 0, PATIENCE_MS);
      const result = await move(...args);
      globals.atomis.engine.clock.ringDueAlarms();
      await settle(globals.atomis.engine, 0, PATIENCE_MS);
      return result;
    };
  for (const name of SYNC_MOVES) {
    const move = original(name);
    timers[name] = (...args) => {
      globals.atomis.engine.clock.aboutToJump.emit();
      return move(...args);
    };
  }
  for (const name of ASYNC_MOVES) timers[name] = whenSettled(original(name));
  timers.advanceTimersByTimeAsync = whenSettled(async (ms) => {
    const { engine } = globals.atomis;
    const takesSteps = engine.clients.size > 0 && Number.isInteger(ms) && (ms as number) > 0 && isFake(globals.Date);
    return advance(takesSteps ? await advanceInSteps(engine, globals, ms as number, toNext) : ms);
  });
}
