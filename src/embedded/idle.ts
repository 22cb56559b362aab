import { BLOCKED } from '../engine/command.js';
import type { Engine } from '../engine/engine.js';

/** A client that reconnects takes three turns of the event loop before the server sees anything of it. */
const QUIET_TURNS = 4;
/** Under the five seconds that runners give a test, so that the test fails with the cause. */
export const IDLE_LIMIT_MS = 4000;

/** Changes whenever a client comes, goes, sends or is answered. */
export function trafficOf({ clients, stats }: Engine): string {
  let requestCount = 0;
  for (const client of clients.values()) requestCount += client.requestCount;
  return `${stats.connectionsReceived} ${clients.size} ${requestCount} ${stats.inputBytes} ${stats.outputBytes}`;
}

const isWorking = ({ unit, barrier, isClosed }: Engine): boolean => !isClosed && (unit.isSuspended || !barrier.isOpen);

/** The clients that wait in a command such as BLPOP, for a time that will run out. */
export const timedWaitsOf = ({ blocking }: Engine): string[] =>
  [...blocking.clients]
    .filter(({ pending, wait }) => pending === BLOCKED && wait!.request.timeoutMs > 0)
    .map(({ command }) => command!.name.toUpperCase());

/**
 * Turns the event loop until nothing has happened for a few turns and for `quietMs` of real time.
 * Gives false if that has not come about within `limitMs`.
 */
export async function settle(engine: Engine, quietMs: number, limitMs: number = IDLE_LIMIT_MS): Promise<boolean> {
  const { platform } = engine;
  const startMs = platform.monotonicMs();
  let [traffic, activeAtMs, quietTurns] = [trafficOf(engine), startMs, 0];
  while (quietTurns < QUIET_TURNS || platform.monotonicMs() - activeAtMs < quietMs) {
    await new Promise<void>((resolve) => platform.defer(resolve));
    const latest = trafficOf(engine);
    if (latest === traffic && !isWorking(engine)) quietTurns++;
    else [traffic, activeAtMs, quietTurns] = [latest, platform.monotonicMs(), 0];
    if (activeAtMs - startMs > limitMs) return false;
  }
  return true;
}
