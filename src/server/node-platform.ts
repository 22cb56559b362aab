import timers from 'node:timers';
import { getHeapStatistics } from 'node:v8';
import type { LogLevel, Platform } from '../engine/platform.js';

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
    heap() {
      const { used_heap_size, heap_size_limit } = getHeapStatistics();
      return { usedBytes: used_heap_size, limitBytes: heap_size_limit };
    },
  };
}
