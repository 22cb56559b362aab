import type { Engine } from '../../engine/engine.js';
import type { Signal } from '../../support/signal.js';

// Replication follows real time, and not the clock that a test can move.

export const secondsSince = ({ platform }: Engine, atMs: number): number =>
  Math.floor((platform.monotonicMs() - atMs) / 1000);

export const hasTimedOut = (engine: Engine, sinceMs: number): boolean =>
  secondsSince(engine, sinceMs) > engine.settings['repl-timeout'];

/** Resolves when one of the signals is next emitted. */
export function nextOf(...signals: Signal[]): Promise<void> {
  return new Promise((resolve) => {
    const stops = signals.map((signal) =>
      signal.listen(() => {
        for (const stop of stops) stop();
        resolve();
      }),
    );
  });
}
