import { performance } from 'node:perf_hooks';
import type { LogLevel, Platform } from '../../engine/platform.js';
import { clearTimeout, setImmediate, setTimeout, unfaked } from '../net/real-timers.js';
import { collectGarbage, heapUsage, processUsage } from './memory.js';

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
