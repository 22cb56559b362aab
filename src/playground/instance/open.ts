import { inMemorySettings, type Settings } from '../../config/settings.js';
import { createEngine, type WiredEngine } from '../../create-engine.js';
import type { Platform } from '../../engine/platform.js';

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

export const openEngine = (settings: Partial<Settings> = {}): WiredEngine =>
  createEngine(browserPlatform, { ...inMemorySettings(), ...settings });
