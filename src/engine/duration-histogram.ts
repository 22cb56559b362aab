/** Each doubling is cut into this many buckets, so a duration is known to within 3%. */
const STEPS_PER_DOUBLING = 32;
/** As in Redis, durations are kept between a nanosecond and a second. */
const LONGEST_NANOS = 1e9;

const upperMicrosOf = (bucket: number): number => 2 ** (bucket / STEPS_PER_DOUBLING) / 1000;

/** How long the calls of one command took. Only some are timed, and each of those stands for the ones before it. */
export class DurationHistogram {
  private readonly callsByBucket = new Map<number, number>();
  private coveredCalls = 0;
  private lastBucket = 0;

  /** `callsSoFar` counts the untimed calls too. */
  add(durationMs: number, callsSoFar: number): void {
    const nanos = Math.min(Math.max(durationMs * 1e6, 1), LONGEST_NANOS);
    this.lastBucket = Math.ceil(Math.log2(nanos) * STEPS_PER_DOUBLING);
    this.cover(callsSoFar);
  }

  /** In rising order: a duration, and how many calls took no longer. */
  cumulative(callsSoFar: number): [micros: number, calls: number][] {
    this.cover(callsSoFar);
    const totals: [number, number][] = [];
    for (const [bucket, calls] of [...this.callsByBucket].sort(([first], [second]) => first - second)) {
      totals.push([upperMicrosOf(bucket), calls + (totals.at(-1)?.[1] ?? 0)]);
    }
    return totals;
  }

  private cover(callsSoFar: number): void {
    const { callsByBucket, lastBucket, coveredCalls } = this;
    if (callsSoFar <= coveredCalls) return;
    callsByBucket.set(lastBucket, (callsByBucket.get(lastBucket) ?? 0) + callsSoFar - coveredCalls);
    this.coveredCalls = callsSoFar;
  }
}
