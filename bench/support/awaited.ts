import type { Run } from './compare.js';

/** `callers` loops, each of which awaits one call at a time, for a random index below `range`. */
export const awaited =
  (callers: number, call: (index: number) => Promise<unknown>, range = 1): Run =>
  async (count) => {
    let started = 0;
    const loop = async (): Promise<void> => {
      while (started++ < count) await call(Math.floor(Math.random() * range));
    };
    const startMs = performance.now();
    await Promise.all(Array.from({ length: callers }, loop));
    return { perSecond: (count * 1000) / (performance.now() - startMs) };
  };
