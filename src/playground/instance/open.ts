import { inMemorySettings, type Settings } from '../../config/settings.js';
import { createEngine, type WiredEngine } from '../../create-engine.js';
import type { HeapUsage, Platform } from '../../engine/platform.js';

const MB = 1024 * 1024;
const MAX_DATA_BYTES = 256 * MB;
/** The engine lets a request fill two thirds of a machine. */
const MACHINE_BYTES = 1.5 * MAX_DATA_BYTES;
const HEAP_BYTES = 1024 * MB;

const browserPlatform: Platform = {
  nowMs: Date.now,
  monotonicMs: () => performance.now(),
  random: Math.random,
  setTimer(callback, delayMs) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
  defer: (callback) => setTimeout(callback),
  log: (_level, message) => console.info(message),
};

export function openEngine(settings: Partial<Settings>): WiredEngine {
  // A tab cannot measure its memory, so the data stands for it. `maxmemory` would let one command or script pass it.
  const heap = (): HeapUsage => ({
    usedBytes: 0,
    limitBytes: HEAP_BYTES,
    externalBytes: engine.store.account.heldBytes,
    machineBytes: MACHINE_BYTES,
  });
  const engine = createEngine({ ...browserPlatform, heap }, { ...inMemorySettings(), ...settings });
  return engine;
}
