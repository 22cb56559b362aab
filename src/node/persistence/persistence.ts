import { resolve } from 'node:path';
import type { Settings, ShutdownOption } from '../../config/settings.js';
import type { Engine } from '../../engine/engine.js';
import type { InfoFields, PersistencePort } from '../../engine/ports.js';
import { Stats } from '../../engine/stats.js';
import { ignore } from '../../support/async.js';
import { randomId } from '../../support/random-id.js';
import { AppendOnly } from './append-only.js';
import { DataFolder } from './data-folder.js';
import type { Dataset } from './dataset.js';
import type { Disk } from './disk.js';
import { DiskGuard } from './disk-guard.js';
import { nodeDisk } from './node-disk.js';
import { replayAof } from './replay.js';
import { Saves } from './saves.js';
import { Stamper } from './stamps.js';
import { startUp } from './start-up.js';
import { findAof } from './stored-aof.js';
import { nextTurn, whileRequestsWait } from './waiting.js';

/** Keeps one instance's data in its folder. */
export class Persistence implements PersistencePort {
  private readonly engine: Engine;
  private readonly guard: DiskGuard;
  private folder: DataFolder;
  private readonly appendOnly: AppendOnly;
  private readonly saves: Saves;
  private isReplacingData = false;

  constructor(
    private readonly dataset: Dataset,
    private readonly disk: Disk = nodeDisk,
  ) {
    const { engine } = dataset;
    this.engine = engine;
    // The host may change its working directory later.
    engine.settings.dir = resolve(engine.settings.dir);
    this.guard = new DiskGuard(engine);
    this.folder = new DataFolder(this.dataset, disk, new Stamper(randomId(engine.platform)));
    this.appendOnly = new AppendOnly(engine, this.guard);
    this.saves = new Saves(engine, this.guard, this.appendOnly);
  }

  get lastSaveAtMs(): number {
    return this.saves.lastSaveAtMs;
  }

  get isSavingInBackground(): boolean {
    return this.saves.isInBackground;
  }

  get isRewriting(): boolean {
    return this.appendOnly.isRewriting;
  }

  get isAheadOfDisk(): boolean {
    return this.engine.settings.appendfsync === 'always' && this.guard.isLogFailing;
  }

  /** An instance that stores nothing by itself leaves the folder to others. */
  private get needsFolder(): boolean {
    return this.engine.settings.appendonly || this.engine.settings.save.length > 0;
  }

  /** Loads the data. Call `close` also if it fails. */
  async open(): Promise<void> {
    const { engine, folder } = this;
    const load = (): Promise<void> => startUp(folder, this.appendOnly, this.needsFolder);
    await folder.keepLock(this.needsFolder);
    await (this.needsFolder ? folder.whileLocked(load) : load());
    engine.stats = new Stats(engine.commands.size);
    this.saves.setChangeCount(0);
    engine.ticked.listen(() => this.tick());
    engine.settingsChanged.listen((names) => this.onSettingsChanged(names));
  }

  info(): InfoFields {
    return { ...this.saves.info(), ...this.appendOnly.info() };
  }

  isSyncedTo(mark: number): boolean {
    return this.appendOnly.isSyncedTo(mark);
  }

  save(): Promise<void> {
    return this.saves.save(this.folder);
  }

  saveInBackground(): void {
    if (!this.isSavingInBackground) this.saves.save(this.folder, true).catch(ignore);
  }

  rewriteInBackground(): void {
    if (!this.isRewriting) this.appendOnly.rewrite(this.folder).catch(ignore);
  }

  afterFlushAll(): void {
    const { barrier, settings } = this.engine;
    if (settings.save.length === 0 || this.dataset.loading.isActive) return;
    const mark = this.appendOnly.isOn ? 0 : barrier.raise();
    this.saves.abortBackground();
    const release = (): void => barrier.settle(mark);
    this.save().then(release, release);
  }

  async replacingData<Result>(replace: () => Promise<Result>): Promise<Result> {
    const { engine, appendOnly } = this;
    this.isReplacingData = true;
    try {
      await appendOnly.stop().catch(ignore);
      return await replace();
    } finally {
      this.isReplacingData = false;
      this.saves.setChangeCount(this.dataset.loading.report.loadedKeys + 1);
      if (engine.settings.appendonly && !engine.isClosed) await appendOnly.start(this.folder).catch(ignore);
    }
  }

  reloadRdb(savesFirst: boolean): Promise<void> {
    const { engine, folder } = this;
    // A log or a replica must be told of each key that expires.
    const load = (): Promise<unknown> =>
      folder.read(folder.rdbPath, (file) =>
        this.dataset.loading.replaceByRdb(file, !engine.unit.effectsCommitted.isHeard),
      );
    return whileRequestsWait(engine, async () => {
      if (savesFirst) await this.save();
      await (savesFirst ? load() : this.replacingData(load));
      this.saves.setChangeCount(0);
    });
  }

  reloadAof(): Promise<void> {
    const { engine, folder, appendOnly } = this;
    return whileRequestsWait(engine, async () => {
      await appendOnly.rewriteEnded();
      await appendOnly.syncNow();
      const aof = await findAof(folder);
      if (aof === undefined) throw new Error('there is no append-only file');
      await replayAof(folder, aof);
      this.saves.setChangeCount(0);
    });
  }

  /** Puts everything on disk before a shutdown. Clients' requests must be waiting. */
  async storeAll(options: readonly ShutdownOption[]): Promise<void> {
    const { engine, appendOnly } = this;
    const wantsRdb = options.includes('save') || (engine.settings.save.length > 0 && !options.includes('nosave'));
    const needsSnapshot = wantsRdb || (appendOnly.isOn && !appendOnly.isCurrent);
    // Half a script, or half a load, is never saved.
    const canSnapshot = needsSnapshot && (await this.scriptEnded()) && !this.dataset.loading.isActive;
    if (canSnapshot || appendOnly.isCurrent) await appendOnly.syncNow();
    if (!wantsRdb) return;
    if (canSnapshot) {
      this.dataset.snapshots.abortAll();
      await this.save();
    } else if (!appendOnly.isCurrent && !this.dataset.loading.isActive) {
      throw new Error('the data cannot be saved while a script is busy');
    }
  }

  /** The engine must be closed. Rejects if some commit did not reach the disk. */
  async close(): Promise<void> {
    try {
      await this.appendOnly.stop();
    } finally {
      await this.saves.ended;
      await this.folder.keepLock(false);
    }
  }

  /** Resolves to false if the suspended script, if there is one, runs past `busy-reply-threshold`. */
  private async scriptEnded(): Promise<boolean> {
    const { engine } = this;
    engine.dispatcher.dismissPrompt();
    while (engine.unit.isSuspended && engine.dispatcher.busyError === undefined && !engine.isClosed) {
      await nextTurn(engine);
    }
    return !engine.unit.isSuspended;
  }

  private tick(): void {
    if (this.dataset.loading.isActive) return;
    this.appendOnly.tick(this.folder);
    this.saves.tick(this.folder);
  }

  private onSettingsChanged(names: ReadonlySet<keyof Settings>): void {
    if (names.has('dir')) this.checkNewFolder();
    // Another listener may still refuse, and a transaction may be under way.
    this.engine.unit.onEnd(() => this.followSettings());
  }

  private checkNewFolder(): void {
    const { settings } = this.engine;
    const path = resolve(this.folder.path, settings.dir);
    if (settings.dir === '' || !this.disk.inspect(path)?.isFolder) throw new Error('No such file or directory');
    if (path !== this.folder.path && this.appendOnly.isOn) {
      throw new Error("the folder cannot change while 'appendonly' is on");
    }
    settings.dir = path;
  }

  private followSettings(): void {
    const { engine, appendOnly } = this;
    if (engine.settings.dir !== this.folder.path) {
      const old = this.folder;
      this.folder = new DataFolder(this.dataset, this.disk, old.stamper);
      appendOnly.stopped.then(() => old.keepLock(false)).catch(ignore);
    }
    if (engine.settings.appendonly !== appendOnly.isOn && !this.isReplacingData) {
      (appendOnly.isOn ? appendOnly.stop() : appendOnly.start(this.folder)).catch(ignore);
    }
    appendOnly.stopped.then(() => this.folder.keepLock(this.needsFolder && !engine.isClosed)).catch(ignore);
    this.saves.updateGuard();
  }
}
