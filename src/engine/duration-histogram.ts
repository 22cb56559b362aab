/** Each doubling is cut into this many buckets, so a duration is known to within 5%. */
const STEPS_PER_DOUBLING = 16;
/** As in Redis, durations are kept between a nanosecond and a second. */
const LONGEST_NANOS = 1e9;

const bucketOf = (nanos: number): number => Math.ceil(Math.log2(nanos) * STEPS_PER_DOUBLING);

/** How long the calls of one command took. Only some are timed, and each of those stands for the ones before it. */
export class DurationHistogram {
  private readonly callsByBucket = new Float64Array(bucketOf(LONGEST_NANOS) + 1);
  private coveredCalls = 0;
  private lastBucket = 0;

  /** `callsSoFar` counts the untimed calls too. */
  add(durationMs: number, callsSoFar: number): void {
    this.lastBucket = bucketOf(Math.min(Math.max(durationMs * 1e6, 1), LONGEST_NANOS));
    this.callsByBucket[this.lastBucket] += callsSoFar - this.coveredCalls;
    this.coveredCalls = callsSoFar;
  }

  /** In rising order: a duration, and how many calls took no longer. */
  cumulative(callsSoFar: number): [nanos: number, calls: number][] {
    const totals: [number, number][] = [];
    for (const [bucket, covered] of this.callsByBucket.entries()) {
      const calls = covered + (bucket === this.lastBucket ? callsSoFar - this.coveredCalls : 0);
      if (calls > 0) totals.push([2 ** (bucket / STEPS_PER_DOUBLING), calls + (totals.at(-1)?.[1] ?? 0)]);
    }
    return totals;
  }
}
