import { dirname, join } from 'node:path';
import type { Engine } from '../../engine/engine.js';
import { reasonOf } from '../../support/async.js';
import { ByteWindow } from './byte-window.js';
import type { Dataset } from './dataset.js';
import type { Disk, ReadableFile, Unlock } from './disk.js';
import { NewFile } from './new-file.js';
import type { Stamper } from './stamps.js';
import { Unchosen } from './unchosen.js';

/** A process that was killed a moment ago may still be on its way out. */
const LOCK_PATIENCE_MS = 1000;
const LOCK_RETRY_MS = 10;

/** The folder that `dir` names. Nothing in it changes except under its lock. */
export class DataFolder {
  readonly engine: Engine;
  readonly path: string;
  readonly unchosen: Unchosen = new Unchosen(this);
  /** Whether the lock stays between uses. */
  private isKept = false;
  private userCount = 0;
  private locking: Promise<void> | undefined = undefined;
  /** By the identity of each folder that is locked. */
  private readonly unlocks = new Map<string, Unlock>();

  constructor(
    readonly dataset: Dataset,
    readonly disk: Disk,
    readonly stamper: Stamper,
  ) {
    this.engine = dataset.engine;
    this.path = this.engine.settings.dir;
  }

  get rdbPath(): string {
    return join(this.path, this.engine.settings.dbfilename);
  }

  get aofFolder(): string {
    return join(this.path, this.engine.settings.appenddirname);
  }

  /** Where Redis kept its one append-only file before 7.0. */
  get singleAofPath(): string {
    return join(this.path, this.engine.settings.appendfilename);
  }

  inAofFolder(name: string): string {
    return join(this.aofFolder, name);
  }

  /** An error that `use` throws is given the name of the file. */
  async read<Result>(path: string, use: (file: ReadableFile) => Promise<Result> | Result): Promise<Result> {
    let file: ReadableFile | undefined;
    try {
      file = this.disk.openToRead(path);
      return await use(file);
    } catch (thrown) {
      throw new Error(`Cannot load ${path}: ${reasonOf(thrown)}`, { cause: thrown });
    } finally {
      file?.close();
    }
  }

  /** Makes a folder, and those above it, so that they outlive a power cut. */
  async make(path: string): Promise<void> {
    if (this.disk.inspect(path) !== undefined) return;
    await this.make(dirname(path));
    await this.disk.makeFolder(path);
    await this.disk.syncFolder(dirname(path));
  }

  /** A path that starts like this, tells the time, and names nothing yet. */
  unusedPath(prefix: string): string {
    let timeMs = this.engine.platform.nowMs();
    while (this.disk.inspect(`${prefix}-${timeMs}`) !== undefined) timeMs++;
    return `${prefix}-${timeMs}`;
  }

  /** Copies a file from `start` on, so that the copy outlives a power cut. */
  async copy(from: string, to: string, start = 0): Promise<void> {
    const source = this.disk.openToRead(from);
    const copy = new NewFile(this.disk, to);
    try {
      await copy.write(Buffer.alloc(0));
      for (const piece of new ByteWindow(source).pieces(start, source.size)) await copy.write(piece);
      await copy.finish();
      await this.disk.syncFolder(dirname(to));
    } catch (thrown) {
      await copy.discard();
      throw thrown;
    } finally {
      source.close();
    }
  }

  /** Extends the lock to the log's folder, which may be a link to that of another `dir`. */
  lockAofFolder(): Promise<void> {
    return this.lock(this.aofFolder);
  }

  async whileLocked<Result>(task: () => Promise<Result>): Promise<Result> {
    this.userCount++;
    try {
      this.locking ??= this.acquire();
      await this.locking;
      return await task();
    } finally {
      this.userCount--;
      await this.releaseIfUnused();
    }
  }

  /** A lock that is to be kept is taken at the next use. */
  keepLock(isKept: boolean): Promise<void> {
    this.isKept = isKept;
    return this.releaseIfUnused();
  }

  private async releaseIfUnused(): Promise<void> {
    if (this.isKept || this.userCount > 0) return;
    this.locking = undefined;
    await this.unlock();
  }

  private async acquire(): Promise<void> {
    try {
      await this.make(this.path);
      await this.lock(this.path);
      await this.lockAofFolder();
    } catch (thrown) {
      this.locking = undefined;
      await this.unlock();
      throw thrown;
    }
  }

  private async lock(path: string): Promise<void> {
    const facts = this.disk.inspect(path);
    const identity = facts?.identity ?? path;
    if (facts === undefined || this.unlocks.has(identity)) return;
    for (let waitedMs = 0; waitedMs < LOCK_PATIENCE_MS; waitedMs += LOCK_RETRY_MS) {
      const unlock = await this.disk.lock(path);
      if (unlock !== undefined) return void this.unlocks.set(identity, unlock);
      await new Promise<void>((retry) => this.engine.platform.setTimer(retry, LOCK_RETRY_MS, true));
    }
    throw new Error(`The folder ${path} is in use by another Atomis instance. Give each its own 'dir'.`);
  }

  private async unlock(): Promise<void> {
    const unlocks = [...this.unlocks.values()];
    this.unlocks.clear();
    await Promise.all(unlocks.map((unlock) => unlock()));
  }
}
