import timers from 'node:timers';
import type { LogLevel, Platform } from '../engine/platform.js';
import { collectGarbage, heapUsage, processUsage } from './node-memory.js';

// Taken now, so that a test runner's fake timers do not stop the server under test.
const { setTimeout, clearTimeout, setImmediate } = timers;
const dateNow = Date.now;
const monotonicMs = performance.now.bind(performance);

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
