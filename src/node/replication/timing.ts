import type { Engine } from '../../engine/engine.js';

// Replication follows real time, and not the clock that a test can move.

export const secondsSince = ({ platform }: Engine, atMs: number): number =>
  Math.floor((platform.monotonicMs() - atMs) / 1000);

export const hasTimedOut = (engine: Engine, sinceMs: number): boolean =>
  secondsSince(engine, sinceMs) > engine.settings['repl-timeout'];
