const FIRST_DELAY_MS = 2000;
const LONGEST_DELAY_MS = 60_000;

/** The pauses after attempts that cost the primary a snapshot or a resent backlog, and would fail again at once. */
export class BackOff {
  private delayMs = FIRST_DELAY_MS;

  nextDelayMs(): number {
    const { delayMs } = this;
    this.delayMs = Math.min(2 * delayMs, LONGEST_DELAY_MS);
    return delayMs;
  }

  /** A short success proves nothing: a full sync may be followed by the next command that cannot be applied. */
  noteLinkLasted(durationMs: number): void {
    if (durationMs >= LONGEST_DELAY_MS) this.delayMs = FIRST_DELAY_MS;
  }
}
