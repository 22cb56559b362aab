import { Signal } from '../support/signal.js';
import type { Cancel, Platform } from './platform.js';

/** Node cuts longer timers down to one millisecond. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** The last moment that a `Date` can hold. */
export const LATEST_TIME_MS = 8.64e15;
/** How often alarms look at a time that may jump. */
const POLL_MS = 2;

interface Alarm {
  readonly atMs: number;
  readonly callback: () => void;
  cancelTimer: Cancel | undefined;
}

/** The time that expiry, TIME, stream ids and blocking timeouts follow. It is real until a test changes it. */
export class Clock {
  /** Whether ATOMIS CLOCK is on. Outside tests, it could expire real data. */
  obeysClients = false;
  /** Connections inside the process hand over what their clients have written. */
  readonly aboutToJump = new Signal();
  /** After `freeze`, `advance` and `resume`. */
  readonly moved = new Signal();
  private frozenAtMs: number | undefined = undefined;
  private offsetMs = 0;
  private readonly alarms = new Set<Alarm>();
  private cancelPoll: Cancel | undefined = undefined;

  constructor(private readonly platform: Platform) {}

  get isFrozen(): boolean {
    return this.frozenAtMs !== undefined;
  }

  nowMs(): number {
    return this.frozenAtMs ?? this.platform.nowMs() + this.offsetMs;
  }

  freeze(atMs: number = this.nowMs()): void {
    this.frozenAtMs = atMs;
    this.resetAlarms();
    this.moved.emit();
  }

  advance(byMs: number): void {
    if (this.frozenAtMs === undefined) this.offsetMs += byMs;
    else this.frozenAtMs += byMs;
    this.resetAlarms();
    this.moved.emit();
  }

  /** Lets time run on from where it stands. */
  resume(): void {
    this.offsetMs = this.nowMs() - this.platform.nowMs();
    this.frozenAtMs = undefined;
    this.resetAlarms();
    this.moved.emit();
  }

  /** Takes the time of a clock whose platform has the same time. */
  match(other: Clock): void {
    this.frozenAtMs = other.frozenAtMs;
    this.offsetMs = other.offsetMs;
    this.resetAlarms();
  }

  /** The time of the earliest alarm, if there is one. */
  nextAlarmMs(): number | undefined {
    return this.alarmsInOrder()[0]?.atMs;
  }

  /** Calls back once this clock reaches `atMs`. */
  setAlarm(atMs: number, callback: () => void): Cancel {
    const alarm: Alarm = { atMs, callback, cancelTimer: undefined };
    this.alarms.add(alarm);
    this.arm(alarm);
    return () => this.remove(alarm);
  }

  /** For a jump of the platform's time, which no timer notices. */
  ringDueAlarms(): void {
    if (this.alarms.size === 0) return;
    const nowMs = this.nowMs();
    if ([...this.alarms].some(({ atMs }) => atMs <= nowMs)) this.resetAlarms();
  }

  private alarmsInOrder(): Alarm[] {
    return [...this.alarms].sort((first, second) => first.atMs - second.atMs);
  }

  private resetAlarms(): void {
    for (const alarm of this.alarmsInOrder()) if (this.alarms.has(alarm)) this.check(alarm);
  }

  private check(alarm: Alarm): void {
    if (alarm.atMs <= this.nowMs()) {
      this.remove(alarm);
      alarm.callback();
    } else this.arm(alarm);
  }

  private arm(alarm: Alarm): void {
    alarm.cancelTimer?.();
    if (this.isFrozen) return;
    if (this.platform.timeMayJump) this.keepPolling();
    else {
      const delayMs = Math.min(Math.max(0, alarm.atMs - this.nowMs()), LONGEST_TIMER_MS);
      alarm.cancelTimer = this.platform.setTimer(() => this.check(alarm), delayMs, true);
    }
  }

  private keepPolling(): void {
    const poll = (): void => {
      this.cancelPoll = undefined;
      this.ringDueAlarms();
      if (this.alarms.size > 0 && !this.isFrozen) this.keepPolling();
    };
    this.cancelPoll ??= this.platform.setTimer(poll, POLL_MS, true);
  }

  private remove(alarm: Alarm): void {
    alarm.cancelTimer?.();
    this.alarms.delete(alarm);
  }
}
