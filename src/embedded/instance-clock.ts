import { moveClock } from '../engine/clock-jumps.js';
import type { Engine } from '../engine/engine.js';
import type { InstanceClock } from './types.js';

function wholeMilliseconds(value: number, what: string): number {
  if (Number.isSafeInteger(value) && value >= 0) return value;
  throw new RangeError(`${what} must be a whole number of milliseconds, and not negative`);
}

export function clockOf(engine: Engine): InstanceClock {
  const { clock } = engine;
  return {
    now: () => clock.nowMs(),
    freeze: (at = clock.nowMs()) => moveClock(engine, () => clock.freeze(wholeMilliseconds(Number(at), 'The time'))),
    advance: (ms) => moveClock(engine, () => clock.advance(wholeMilliseconds(ms, 'The step'))),
    resume: () => clock.resume(),
  };
}
