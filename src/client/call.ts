import { scheduler } from 'node:timers/promises';
import { ignore, reasonOf } from '../support/async.js';
import { checkWholeNumber } from './checks.js';
import { LinkError } from './drivers/driver.js';
import { CrossSlotError, UnavailableError } from './errors.js';
import type { Pool } from './pool.js';
import { isFromReplica, isPassingRefusal, redirectOf } from './replies.js';
import type { Session } from './session.js';
import { commonSlot } from './slots.js';
import type { CallOptions, Key } from './types.js';

const DEFAULT_RETRY_FOR_MS = 30_000;
const LONGEST_OUTAGE_PAUSE_MS = 250;
/** How long a stopped call still waits for the reply to something that may have been applied. */
const REPLY_GRACE_MS = 1000;

/** One call of the library, across its tries: where it goes next, how long it may go on, and how it is stopped. */
export class Call {
  slot: number;
  /** Set for one try after an ASK redirect: the node that is importing the slot. */
  askAddress: string | undefined = undefined;
  isStopped = false;
  private stopReason: unknown = undefined;
  private interrupt: (reason: unknown) => void = ignore;
  private graceMs = 0;
  private graceTimer: NodeJS.Timeout | undefined = undefined;
  private setbacks = 0;
  private giveUpAtMs = 0;
  private readonly retryForMs: number;
  private readonly signal: AbortSignal | undefined;

  constructor(
    readonly session: Session,
    keys: readonly Key[],
    options: CallOptions,
  ) {
    const { driver } = session;
    this.retryForMs = checkWholeNumber('retryForMs', options.retryForMs ?? DEFAULT_RETRY_FOR_MS, 0);
    this.signal = options.signal;
    this.signal?.throwIfAborted();
    this.slot = driver.isCluster ? commonSlot(driver.keyPrefix, keys) : 0;
    session.enter(this, this.signal);
  }

  end(): void {
    clearTimeout(this.graceTimer);
    this.session.leave(this, this.signal);
  }

  stop(reason: unknown): void {
    if (this.isStopped) return;
    this.isStopped = true;
    this.stopReason = reason;
    if (this.graceMs === 0) this.interrupt(reason);
    else this.graceTimer = setTimeout(this.interrupt, this.graceMs, reason);
  }

  throwIfStopped(): void {
    if (this.isStopped) throw this.stopReason;
  }

  /** Waits for `promise`, unless the call is stopped first. */
  until<T>(promise: T | PromiseLike<T>, graceMs = 0): Promise<T> {
    return new Promise((resolve, reject) => {
      this.interrupt = reject;
      this.graceMs = graceMs;
      Promise.resolve(promise).then(resolve, reject);
      if (this.isStopped) reject(this.stopReason);
    });
  }

  /** Waits for the reply to a request that may be applied: the truth is worth a short wait, even once stopped. */
  untilReply<T>(reply: Promise<T>): Promise<T> {
    return this.until(reply, REPLY_GRACE_MS);
  }

  /** Whether `untilReply` ended with this error because it gave up waiting. */
  isStopReason(error: unknown): boolean {
    return this.isStopped && error === this.stopReason;
  }

  /** Waits a random time, up to a limit that doubles with each failure. */
  backOff(failures: number, longestMs: number): Promise<void> {
    // Not `setTimeout`: under a test runner's fake timers, the first conflict would hang.
    return this.until(scheduler.wait(Math.random() * Math.min(2 ** failures, longestMs)));
  }

  pool(): Pool {
    const { session } = this;
    if (session.driver.isClosed) session.end();
    this.throwIfStopped();
    const address = this.askAddress ?? session.driver.addressOf(this.slot);
    if (address === undefined) throw new LinkError(`The cluster client knows no node for slot ${this.slot}`);
    return session.poolAt(address);
  }

  /** A try got through to the server, so any earlier outage is over. */
  forgetSetbacks(): void {
    this.setbacks = 0;
    this.askAddress = undefined;
  }

  /** Gets ready for another try after a failure that applied nothing, or throws if another try cannot help. */
  async recover(error: unknown): Promise<void> {
    this.throwIfStopped();
    const { driver } = this.session;
    const redirect = driver.isCluster ? redirectOf(error) : undefined;
    const isPassing =
      error instanceof LinkError || isPassingRefusal(error) || (driver.isCluster && isFromReplica(error));
    if (!redirect && !isPassing) {
      throw reasonOf(error).startsWith('CROSSSLOT ') ? new CrossSlotError(reasonOf(error)) : error;
    }
    if (this.setbacks++ === 0) this.giveUpAtMs = performance.now() + this.retryForMs;
    if (performance.now() >= this.giveUpAtMs) {
      const cause = error instanceof LinkError ? error.cause : error;
      throw new UnavailableError(`Gave up after ${this.retryForMs} ms: ${reasonOf(error)}`, { cause });
    }
    if (redirect) this.slot = redirect.slot;
    this.askAddress = redirect?.isAsk && this.askAddress === undefined ? redirect.address : undefined;
    if (this.askAddress !== undefined) return;
    driver.refresh();
    await this.backOff(this.setbacks, LONGEST_OUTAGE_PAUSE_MS);
  }
}
