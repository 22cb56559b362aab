import timers from 'node:timers';

// Taken now, in case a test runner fakes them later.
const { clearTimeout } = timers;
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** Node has no public way to read or run a timer. This file alone uses the fields that it keeps for them. */
interface NodeTimer extends NodeJS.Timeout {
  _idleTimeout: number;
  _onTimeout: (...args: unknown[]) => void;
  _timerArgs: unknown[] | undefined;
  _repeat: number | null;
  _destroyed: boolean;
}

/** A timer that was caught as it was made, and that fires when it is told to. */
export class VirtualTimer {
  dueMs: number;
  /** A command ran while it was waiting, although it might have fired first. */
  wasPassedOver = false;
  private readonly timer: NodeTimer;
  private readonly delayMs: number;

  constructor(timer: NodeJS.Timeout, nowMs: number) {
    this.timer = timer as NodeTimer;
    // A real timer is never early, so a key that lives as long as a sleep has expired after it.
    this.delayMs = Math.ceil(this.timer._idleTimeout) + 1;
    this.dueMs = nowMs + this.delayMs;
    this.timer._idleTimeout = LONGEST_DELAY_MS;
  }

  get isLive(): boolean {
    return !this.timer._destroyed;
  }

  /** A timer that does not keep the process alive is a watchdog, and not a sleep. */
  get isAwaited(): boolean {
    return this.timer.hasRef();
  }

  fire(): void {
    const { timer } = this;
    const callback = timer._onTimeout;
    if (timer._repeat === null) {
      clearTimeout(timer);
      // As after a real firing, `refresh` can start it again.
      timer._onTimeout = callback;
      timer._idleTimeout = this.delayMs - 1;
    } else this.dueMs += this.delayMs;
    Reflect.apply(callback, timer, timer._timerArgs ?? []);
  }

  /** A watchdog may belong to something that outlives the actor, so it goes back to real time. */
  release(): void {
    if (!this.isLive) return;
    if (this.isAwaited) clearTimeout(this.timer);
    else {
      this.timer._idleTimeout = this.delayMs - 1;
      this.timer.refresh();
    }
  }
}
