import type { Bytes } from '../support/bytes.js';
import type { Client } from './client.js';
import { type Command, FLAG, POSTPONED } from './command.js';
import type { Engine } from './engine.js';
import type { Guard } from './guards.js';
import type { Cancel } from './platform.js';

/** CLIENT PAUSE: holds requests, and keeps keys from expiring, so that the data stands still. */
export class Pause implements Guard {
  readonly rank = 'pause';
  holdsReads = false;
  untilMs: number | undefined = undefined;
  /** An alarm keeps the process alive, so there is one only while a request waits. */
  private cancelAlarm: Cancel | undefined = undefined;

  constructor(private readonly engine: Engine) {
    engine.ticked.listen(() => this.endIfDue());
    engine.closed.listen(() => this.cancelAlarm?.());
  }

  get isActive(): boolean {
    return this.untilMs !== undefined;
  }

  /** A pause that is already on only ever becomes longer or stricter. */
  start(untilMs: number, holdsReads: boolean): void {
    this.untilMs = Math.max(this.untilMs ?? untilMs, untilMs);
    this.holdsReads ||= holdsReads;
    this.setActive(true);
  }

  end(): void {
    if (this.untilMs === undefined) return;
    const { engine } = this;
    this.untilMs = undefined;
    this.holdsReads = false;
    this.cancelAlarm?.();
    this.cancelAlarm = undefined;
    this.setActive(false);
    engine.platform.defer(() => engine.dispatcher.retryPostponed());
  }

  admit(client: Client, _command: Command, _args: Bytes[], flags: number): typeof POSTPONED | undefined {
    if (client.kind === 'replica' || !(this.holdsReads || flags & (FLAG.write | FLAG.may_replicate))) return undefined;
    this.setAlarm();
    return POSTPONED;
  }

  private setActive(isActive: boolean): void {
    this.engine.guards.set(this, isActive);
    this.engine.holdExpiry('pause', isActive);
  }

  private setAlarm(): void {
    this.cancelAlarm ??= this.engine.clock.setAlarm(this.untilMs!, () => {
      this.cancelAlarm = undefined;
      this.endIfDue();
      if (this.untilMs !== undefined) this.setAlarm();
    });
  }

  private endIfDue(): void {
    if (this.untilMs !== undefined && this.untilMs <= this.engine.clock.nowMs()) this.end();
  }
}
