import type { Engine } from '../../engine/engine.js';
import { reasonOf } from '../../support/async.js';
import { SnapshotAborted } from './snapshots.js';

const NEVER = -1;

/** How the saves, or the rewrites, have gone: for the log, for INFO, and for the pause before another try. */
export class JobHistory {
  startedCount = 0;
  consecutiveFailures = 0;
  lastDurationSeconds: number = NEVER;
  private startMs = 0;
  private endMs = 0;

  constructor(
    private readonly engine: Engine,
    private readonly title: string,
  ) {}

  get status(): 'ok' | 'err' {
    return this.consecutiveFailures === 0 ? 'ok' : 'err';
  }

  runningSeconds(isRunning: boolean): number {
    return isRunning ? Math.floor((this.engine.platform.monotonicMs() - this.startMs) / 1000) : NEVER;
  }

  /** Whether the last job succeeded, or failed at least this long ago. */
  hasRested(pauseMs: number): boolean {
    return this.consecutiveFailures === 0 || this.engine.platform.monotonicMs() - this.endMs >= pauseMs;
  }

  async track<Result>(job: Promise<Result>): Promise<Result> {
    const { engine, title } = this;
    this.startedCount++;
    this.startMs = engine.platform.monotonicMs();
    try {
      const result = await job;
      this.consecutiveFailures = 0;
      engine.log('notice', `${title} finished.`);
      return result;
    } catch (thrown) {
      if (thrown instanceof SnapshotAborted) throw thrown;
      this.consecutiveFailures++;
      engine.log('warning', `${title} failed: ${reasonOf(thrown)}`);
      throw thrown;
    } finally {
      this.lastDurationSeconds = this.runningSeconds(true);
      this.endMs = engine.platform.monotonicMs();
    }
  }
}
