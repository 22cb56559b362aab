import { UnavailableError } from './errors.js';

const CHECK_EVERY_MS = 500;
const OPEN_RESERVE_AFTER_MS = 1000;
const GIVE_UP_AFTER_MS = 30_000;

interface Waiter {
  ticket: number;
  resolve(): void;
  reject(error: Error): void;
  next: Waiter | undefined;
}

class Line {
  first: Waiter | undefined;
  private last: Waiter | undefined;

  add(waiter: Waiter): void {
    if (this.first) this.last!.next = waiter;
    else this.first = waiter;
    this.last = waiter;
  }

  take(): Waiter {
    const waiter = this.first!;
    this.first = waiter.next;
    return waiter;
  }
}

/**
 * Bounds how many connections are lent at once, first come, first served.
 *
 * Callbacks that wait for nested calls can hold every place. So when nothing comes back for a while, a reserve of
 * the same size opens, only for calls that were made while some callback was running. (AsyncLocalStorage could
 * tell nested calls exactly, but before Node 24 it slows down every promise in the process.)
 */
export class Places {
  private taken = 0;
  private tickets = 0;
  private readonly topLevel = new Line();
  private readonly maybeNested = new Line();
  private isReserveOpen = false;
  private stalledMs = 0;
  private watchdog: NodeJS.Timeout | undefined;

  constructor(private readonly limits: { poolSize: number }) {}

  /** Takes a place if one is free and nobody is waiting for it. */
  tryTake(): boolean {
    if (this.taken >= this.limits.poolSize || this.topLevel.first || this.maybeNested.first) return false;
    this.taken++;
    return true;
  }

  take(mayBeNested: boolean): Promise<void> | undefined {
    if (this.tryTake()) return undefined;
    this.watchdog ??= setInterval(() => this.checkProgress(), CHECK_EVERY_MS).unref();
    return new Promise((resolve, reject) => {
      const line = mayBeNested ? this.maybeNested : this.topLevel;
      line.add({ ticket: this.tickets++, resolve, reject, next: undefined });
      this.admit();
    });
  }

  give(): void {
    this.taken--;
    this.stalledMs = 0;
    this.admit();
  }

  private admit(): void {
    for (let line = this.nextLine(); line; line = this.nextLine()) {
      this.taken++;
      line.take().resolve();
    }
  }

  private nextLine(): Line | undefined {
    const { poolSize } = this.limits;
    const nested = this.maybeNested.first;
    if (nested && this.isReserveOpen && this.taken < 2 * poolSize) return this.maybeNested;
    if (this.taken >= poolSize) return undefined;
    const top = this.topLevel.first;
    if (top && !(nested && nested.ticket < top.ticket)) return this.topLevel;
    return nested ? this.maybeNested : undefined;
  }

  private checkProgress(): void {
    if (!this.topLevel.first && !this.maybeNested.first) {
      clearInterval(this.watchdog);
      this.watchdog = undefined;
      this.isReserveOpen = false;
      this.stalledMs = 0;
      return;
    }
    this.stalledMs += CHECK_EVERY_MS;
    this.isReserveOpen ||= this.stalledMs >= OPEN_RESERVE_AFTER_MS;
    this.admit();
    if (this.stalledMs < GIVE_UP_AFTER_MS) return;
    this.rejectWaiting(
      new UnavailableError(
        `All ${this.taken} pooled connections have been held for ${GIVE_UP_AFTER_MS} ms: ` +
          'callbacks hang, or wait for nested transact calls',
      ),
    );
  }

  rejectWaiting(error: Error): void {
    for (const line of [this.topLevel, this.maybeNested]) {
      while (line.first) line.take().reject(error);
    }
  }
}
