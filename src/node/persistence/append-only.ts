import type { Engine } from '../../engine/engine.js';
import type { InfoFields } from '../../engine/ports.js';
import { ignore } from '../../support/async.js';
import { AppendLog, type Increment } from './append-log.js';
import type { DataFolder } from './data-folder.js';
import type { DiskGuard } from './disk-guard.js';
import { JobHistory } from './job-history.js';
import { Rewrite } from './rewrite.js';
import type { LogPosition } from './stamps.js';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;

/** Turns the append-only file on and off, and rewrites it when it has grown. */
export class AppendOnly {
  /** Ends when the files of the last `stop` no longer change. It never rejects. */
  stopped: Promise<void> = Promise.resolve();
  private log: AppendLog | undefined = undefined;
  private rewriting: { readonly rewrite: Rewrite; readonly ended: Promise<void> } | undefined = undefined;
  /** The size after the last rewrite, or at the start. */
  private baseBytes = 0;
  private readonly history: JobHistory;

  constructor(
    private readonly engine: Engine,
    private readonly guard: DiskGuard,
  ) {
    this.history = new JobHistory(engine, 'Rewriting the append-only file');
  }

  get isOn(): boolean {
    return this.log !== undefined;
  }

  /** Whether the files on disk follow the data. */
  get isCurrent(): boolean {
    return this.log?.hasFile === true;
  }

  /** Undefined unless the files on disk follow the data. */
  get position(): LogPosition | undefined {
    return this.log?.position;
  }

  get isRewriting(): boolean {
    return this.rewriting !== undefined;
  }

  private get currentBytes(): number {
    return this.log === undefined ? 0 : this.log.earlierBytes + this.log.size;
  }

  isSyncedTo(mark: number): boolean {
    return this.log?.isSyncedTo(mark) === true;
  }

  /** Goes on in the last increment of files that have just been loaded. */
  resume(increment: Increment, size: number, totalBytes: number): void {
    this.log = new AppendLog(this.engine, this.guard);
    this.log.attach(increment, size);
    this.log.earlierBytes = totalBytes - size;
    this.baseBytes = totalBytes;
  }

  /** Starts over from the data in memory. After a failure, writes are refused until another try succeeds. */
  start(folder: DataFolder): Promise<void> {
    this.stop().catch(ignore);
    this.log = new AppendLog(this.engine, this.guard);
    return this.rewrite(folder);
  }

  /** Rejects if some commit did not reach the disk. */
  stop(): Promise<void> {
    const { log, rewriting } = this;
    this.log = this.rewriting = undefined;
    rewriting?.rewrite.abort();
    const closing = log?.close() ?? Promise.resolve();
    this.stopped = Promise.allSettled([this.stopped, closing, rewriting?.ended]).then(ignore);
    return this.stopped.then(() => closing);
  }

  /** Call it between units, while no rewrite runs. */
  rewrite(folder: DataFolder): Promise<void> {
    const { log } = this;
    const rewrite = new Rewrite(folder, log, this.stopped);
    const outcome = this.history.track(rewrite.done).then(
      (baseBytes) => {
        if (log !== undefined) log.earlierBytes = baseBytes;
        this.baseBytes = baseBytes + (log?.size ?? 0);
      },
      (thrown) => {
        if (log === this.log && log?.hasFile === false) log.fail(thrown);
        throw thrown;
      },
    );
    const ended = outcome.catch(ignore).then(() => {
      if (this.rewriting?.rewrite === rewrite) this.rewriting = undefined;
    });
    this.rewriting = { rewrite, ended };
    return ended.then(() => outcome);
  }

  async rewriteEnded(): Promise<void> {
    await this.rewriting?.ended;
  }

  /** Resolves once every commit so far is on disk. */
  async syncNow(): Promise<void> {
    if (this.isOn && !this.isCurrent) await this.rewriteEnded();
    await this.log?.syncNow();
  }

  tick(folder: DataFolder): void {
    const { log, history } = this;
    log?.tick();
    if (log === undefined || this.isRewriting || folder.dataset.snapshots.isBusy) return;
    const pauseMs = Math.min(FIRST_RETRY_MS * 2 ** (history.consecutiveFailures - 1), LONGEST_RETRY_MS);
    const isDue = log.hasFile
      ? this.hasOutgrownBase() && history.hasRested(pauseMs)
      : history.hasRested(FIRST_RETRY_MS);
    if (isDue) this.rewrite(folder).catch(ignore);
  }

  info(): InfoFields {
    const { log, history, isRewriting } = this;
    return {
      aof_enabled: this.isOn,
      aof_rewrite_in_progress: isRewriting,
      aof_rewrite_scheduled: false,
      aof_last_rewrite_time_sec: history.lastDurationSeconds,
      aof_current_rewrite_time_sec: history.runningSeconds(isRewriting),
      aof_last_bgrewrite_status: history.status,
      aof_rewrites: history.startedCount,
      aof_rewrites_consecutive_failures: history.consecutiveFailures,
      aof_last_write_status: this.guard.isLogFailing ? 'err' : 'ok',
      aof_current_size: log && this.currentBytes,
      aof_base_size: log && this.baseBytes,
      aof_buffer_length: log?.bufferedBytes,
      aof_pending_bio_fsync: log?.isSyncing,
    };
  }

  private hasOutgrownBase(): boolean {
    const { settings } = this.engine;
    const percentage = settings['auto-aof-rewrite-percentage'];
    const { currentBytes } = this;
    if (percentage === 0 || this.guard.isLogFailing || currentBytes <= settings['auto-aof-rewrite-min-size'])
      return false;
    return currentBytes >= this.baseBytes * (1 + percentage / 100);
  }
}
