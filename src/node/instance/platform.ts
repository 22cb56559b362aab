import { performance } from 'node:perf_hooks';
import timers from 'node:timers';
import type { LogLevel, Platform } from '../../engine/platform.js';
import { collectGarbage, heapUsage, processUsage } from './memory.js';

/** Jest, Vitest and Sinon all fake with @sinonjs/fake-timers, whose `clock` keeps what each fake has replaced. */
function unfaked<Value extends object>(value: Value, name: string): Value {
  return (value as { clock?: Record<string, Value> }).clock?.[`_${name}`] ?? value;
}

export const isFake = (value: object | undefined): boolean => value !== undefined && 'clock' in value;

// Fake timers must not stop the server under test. Those that are installed later do not reach these copies.
const setTimeout = unfaked(timers.setTimeout, 'setTimeout');
const clearTimeout = unfaked(timers.clearTimeout, 'clearTimeout');
const setImmediate = unfaked(timers.setImmediate, 'setImmediate');
const dateNow = unfaked(Date, 'Date').now;
// A fake `now` is a property of the object itself. In Bun, so is the real one.
const monotonicMs: () => number = (Object.getPrototypeOf(performance).now ?? performance.now).bind(performance);

export function nodePlatform(log: (level: LogLevel, message: string) => void): Platform {
  return {
    nowMs: dateNow,
    monotonicMs,
    random: Math.random,
    setTimer(callback, delayMs, isAwaited) {
      const timer = setTimeout(callback, delayMs);
      if (!isAwaited) timer.unref();
      return () => clearTimeout(timer);
    },
    defer: setImmediate,
    log,
    heap: heapUsage,
    collectGarbage,
    process: processUsage,
  };
}
