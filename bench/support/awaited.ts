import type { Run } from './compare.js';
import { KEY_COUNT } from './redis-benchmark.js';

/** `callers` loops, each of which awaits one call at a time. */
export const awaited =
  (callers: number, call: (index: number) => Promise<unknown>): Run =>
  async (count) => {
    let started = 0;
    const loop = async (): Promise<void> => {
      while (started < count) await call(started++ % KEY_COUNT);
    };
    const startMs = performance.now();
    await Promise.all(Array.from({ length: callers }, loop));
    return { perSecond: (count * 1000) / (performance.now() - startMs) };
  };
