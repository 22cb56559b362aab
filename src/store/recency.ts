const CLOCK_MASK = 2 ** 24 - 1;
const COUNTER_MASK = 255;
const MINUTES_MASK = 2 ** 16 - 1;
const NEW_KEY_COUNTER = 5;

/**
 * How recently, or how often, a key is used, as a 24-bit stamp for eviction. The stamp holds either a clock
 * in seconds, or a clock in minutes with a logarithmic counter that decays.
 */
export class Recency {
  countsFrequency = false;
  /** Set under the policies that go by the last write, and while a client of CLIENT NO-TOUCH runs. */
  ignoresReads = false;
  ignoresClient = false;
  logFactor = 10;
  decayMinutes = 1;
  private seconds = 0;
  private minutes = 0;

  constructor(private readonly random: () => number) {}

  setTime(nowMs: number): void {
    this.seconds = Math.floor(nowMs / 1000) & CLOCK_MASK;
    this.minutes = Math.floor(nowMs / 60_000) & MINUTES_MASK;
  }

  newStamp(): number {
    return this.countsFrequency ? this.stampOfFrequency(NEW_KEY_COUNTER) : this.seconds;
  }

  afterUse(stamp: number): number {
    if (this.ignoresReads || this.ignoresClient) return stamp;
    if (!this.countsFrequency) return this.seconds;
    const counter = this.frequencyOf(stamp);
    const odds = Math.max(0, counter - NEW_KEY_COUNTER) * this.logFactor + 1;
    return this.stampOfFrequency(counter < COUNTER_MASK && this.random() * odds < 1 ? counter + 1 : counter);
  }

  idleSecondsOf(stamp: number): number {
    return (this.seconds - stamp) & CLOCK_MASK;
  }

  frequencyOf(stamp: number): number {
    const idleMinutes = (this.minutes - (stamp >>> 8)) & MINUTES_MASK;
    const decay = this.decayMinutes > 0 ? Math.floor(idleMinutes / this.decayMinutes) : 0;
    return Math.max(0, (stamp & COUNTER_MASK) - decay);
  }

  stampOfIdleSeconds(idleSeconds: number): number {
    return (this.seconds - Math.min(idleSeconds, CLOCK_MASK)) & CLOCK_MASK;
  }

  stampOfFrequency(counter: number): number {
    return (this.minutes << 8) | counter;
  }
}
