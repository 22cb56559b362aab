export type LogLevel = 'debug' | 'verbose' | 'notice' | 'warning';

export type Cancel = () => void;

/** Everything that the engine takes from its surroundings, so that it runs in Node, a browser or a test. */
export interface Platform {
  /** Unix time. */
  nowMs(): number;
  /** For durations; it never goes back. */
  monotonicMs(): number;
  /** From 0 up to, but not including, 1. */
  random(): number;
  /** A timer keeps the process alive only if somebody `isAwaited` on it. */
  setTimer(callback: () => void, delayMs: number, isAwaited: boolean): Cancel;
  /** Runs the callback once the event loop has turned. */
  defer(callback: () => void): void;
  log(level: LogLevel, message: string): void;
  /** The JavaScript heap, which the instance shares with its host. Absent where that cannot be known. */
  heap?(): { usedBytes: number; limitBytes: number };
}
