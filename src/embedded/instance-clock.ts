import type { Engine } from '../engine/engine.js';
import type { InstanceClock } from './types.js';

function wholeMilliseconds(value: number, what: string): number {
  if (Number.isSafeInteger(value) && value >= 0) return value;
  throw new RangeError(`${what} must be a whole number of milliseconds, and not negative`);
}

export function clockOf(engine: Engine): InstanceClock {
  const { clock } = engine;
  const catchUp = (): void => {
    engine.readClock();
    engine.activeExpiry.run(Number.POSITIVE_INFINITY);
  };
  return {
    now: () => clock.nowMs(),
    freeze(at = clock.nowMs()) {
      clock.freeze(wholeMilliseconds(Number(at), 'The time'));
      catchUp();
    },
    advance(ms) {
      clock.advance(wholeMilliseconds(ms, 'The step'));
      catchUp();
    },
    resume: () => clock.resume(),
  };
}
