import { join } from 'node:path';
import type { SavePoint } from '../../config/settings.js';
import type { Engine } from '../../engine/engine.js';
import type { InfoFields } from '../../engine/ports.js';
import { Deferred, ignore } from '../../support/async.js';
import type { AppendOnly } from './append-only.js';
import type { DataFolder } from './data-folder.js';
import type { DiskGuard } from './disk-guard.js';
import { JobHistory } from './job-history.js';
import { NewFile, temporaryName } from './new-file.js';
import type { AuxFields, Snapshot } from './snapshots.js';
import { findAof, SUPERSEDES_FIELD } from './stored-aof.js';

const RETRY_MS = 5000;

/** Writes the RDB file: on demand, and at the save points. */
export class Saves {
  lastSaveAtMs: number;
  /** Ends with the last save that was asked for. It never rejects. */
  ended: Promise<void> = Promise.resolve();
  private savedWriteCount = 0;
  private background: Snapshot | undefined = undefined;
  private readonly history: JobHistory;

  constructor(
    private readonly engine: Engine,
    private readonly guard: DiskGuard,
    private readonly appendOnly: AppendOnly,
  ) {
    this.history = new JobHistory(engine, 'Saving the RDB file');
    this.lastSaveAtMs = engine.clock.nowMs();
  }

  get isInBackground(): boolean {
    return this.background !== undefined;
  }

  private get changeCount(): number {
    return this.engine.unit.writeCount - this.savedWriteCount;
  }

  /** Sets how many changes the save points see, after data was loaded. */
  setChangeCount(count: number): void {
    this.savedWriteCount = this.engine.unit.writeCount - count;
  }

  /** Call it between units. The instant is that of the call, unless another snapshot is running. */
  save(folder: DataFolder, isInBackground = false): Promise<void> {
    const { engine } = this;
    const { rdbPath } = folder;
    const file = new NewFile(folder.disk, join(folder.path, temporaryName(engine.settings.dbfilename)));
    const locked = new Deferred();
    let writeCount = 0;
    const { snapshots } = folder.dataset;
    const snapshot = snapshots.take({
      begin: async () => {
        writeCount = engine.unit.writeCount;
        const aux = { 'aof-base': 0, ...snapshots.auxOfSaves(), ...(await this.relationToAof(folder)) };
        await locked.promise;
        return aux;
      },
      write: (chunk) => file.write(chunk),
      end: async () => {
        await file.finish();
        if (this.appendOnly.isOn) await folder.unchosen.noteIfForeign(rdbPath);
        await folder.unchosen.keepRdb();
        await file.replace(rdbPath);
      },
    });
    const whileLocked = async (): Promise<void> => {
      locked.resolve();
      await snapshot.done.catch(async (thrown) => {
        await file.discard();
        throw thrown;
      });
      this.savedWriteCount = writeCount;
      this.lastSaveAtMs = engine.clock.nowMs();
    };
    if (isInBackground) this.background = snapshot;
    const outcome = this.history.track(this.ended.then(() => folder.whileLocked(whileLocked))).finally(() => {
      snapshot.abort();
      if (this.background === snapshot) this.background = undefined;
      this.updateGuard();
    });
    this.ended = outcome.catch(ignore);
    return outcome;
  }

  abortBackground(): void {
    this.background?.abort();
  }

  updateGuard(): void {
    const { settings } = this.engine;
    const stopsOnFailure = settings['stop-writes-on-bgsave-error'] && settings.save.length > 0;
    this.guard.setStopsForRdb(stopsOnFailure && this.history.status === 'err');
  }

  tick(folder: DataFolder): void {
    const { engine, changeCount, history } = this;
    const seconds = (engine.coarseNowMs - this.lastSaveAtMs) / 1000;
    const hasReached = ({ changes, seconds: after }: SavePoint): boolean => changeCount >= changes && seconds >= after;
    // Refused writes reach no save point, so a failed save is tried again in any case.
    const isDue = engine.settings.save.some((point) => history.status === 'err' || hasReached(point));
    if (!isDue || this.isInBackground || folder.dataset.snapshots.isBusy || !history.hasRested(RETRY_MS)) return;
    this.save(folder, true).catch(ignore);
  }

  info(): InfoFields {
    const { history, isInBackground } = this;
    return {
      rdb_changes_since_last_save: this.changeCount,
      rdb_bgsave_in_progress: isInBackground,
      rdb_last_save_time: Math.floor(this.lastSaveAtMs / 1000),
      rdb_last_bgsave_status: history.status,
      rdb_last_bgsave_time_sec: history.lastDurationSeconds,
      rdb_current_bgsave_time_sec: history.runningSeconds(isInBackground),
      rdb_saves: history.startedCount,
    };
  }

  /** Lets the next start tell which of the two files is the newer. */
  private async relationToAof(folder: DataFolder): Promise<AuxFields> {
    const { position } = this.appendOnly;
    const stamp = folder.stamper.stamp(position);
    if (position !== undefined) return stamp;
    await this.appendOnly.stopped;
    return { ...stamp, [SUPERSEDES_FIELD]: (await findAof(folder).catch(ignore))?.fingerprint ?? '' };
  }
}
