/** From the least severe to the most. Scripts know a level by its position. */
export const LOG_LEVELS = ['debug', 'verbose', 'notice', 'warning'] as const;

export type LogLevel = (typeof LOG_LEVELS)[number];

export type Cancel = () => void;

/** Everything that the engine takes from its surroundings, so that it runs in Node, a browser or a test. */
export interface Platform {
  /** Unix time. */
  nowMs(): number;
  /** Set if `nowMs` is a test's, which stands still and jumps as the test likes. */
  readonly timeMayJump?: boolean;
  /** For durations; it never goes back. */
  monotonicMs(): number;
  /** From 0 up to, but not including, 1. */
  random(): number;
  /** A timer keeps the process alive only if somebody `isAwaited` on it. */
  setTimer(callback: () => void, delayMs: number, isAwaited: boolean): Cancel;
  /** Runs the callback once the event loop has turned. */
  defer(callback: () => void): void;
  log(level: LogLevel, message: string): void;
  /** Absent where memory cannot be measured, as in a browser. */
  heap?(): HeapUsage;
  /** A full collection, after which `heap` counts only what is alive. It stops everything for a while. */
  collectGarbage?(): void;
  /** No host shares the process, so collections may run just to give memory back. */
  readonly ownsProcess?: boolean;
  process?(): ProcessUsage;
}

/** The memory of the JavaScript heap, which the instance shares with its host. It includes garbage. */
export interface HeapUsage {
  readonly usedBytes: number;
  /** Past this, the runtime ends the process. */
  readonly limitBytes: number;
  /** Buffers and very long strings, which lie outside the heap. */
  readonly externalBytes: number;
  /** The memory of the machine, or of the container. */
  readonly machineBytes: number;
  /** What the runtime itself takes of that, outside the heap and its buffers. */
  readonly runtimeBytes?: number;
}

export interface ProcessUsage {
  readonly id: number;
  readonly system: string;
  readonly residentBytes: number;
  readonly userCpuSeconds: number;
  readonly systemCpuSeconds: number;
}
