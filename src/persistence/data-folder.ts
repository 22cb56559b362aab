import { dirname, join } from 'node:path';
import type { Engine } from '../engine/engine.js';
import type { Disk, ReadableFile, Unlock, WritableFile } from './disk.js';
import { ignore, reasonOf } from './waiting.js';

/** A process that was killed a moment ago may still be on its way out. */
const LOCK_PATIENCE_MS = 1000;
const LOCK_RETRY_MS = 10;
/** Syncing a large file as it grows keeps one huge flush from holding up the log's own syncs. */
const SYNC_INTERVAL_BYTES = 4 * 1024 * 1024;

export const temporaryName = (name: string): string => `temp-${name}`;

/** A file that is written once, from start to end. It is made at the first write. */
export class NewFile {
  size = 0;
  private opening: Promise<WritableFile> | undefined = undefined;
  private syncedSize = 0;
  private isDiscarded = false;

  constructor(
    private readonly disk: Disk,
    readonly path: string,
  ) {}

  async write(chunk: Buffer): Promise<void> {
    if (this.isDiscarded) return;
    this.opening ??= this.disk.openToWrite(this.path, 'create');
    const file = await this.opening;
    await file.write(chunk, this.size);
    this.size += chunk.length;
    if (this.size - this.syncedSize < SYNC_INTERVAL_BYTES) return;
    this.syncedSize = this.size;
    await file.sync();
  }

  async finish(): Promise<void> {
    const file = await this.opening;
    await file?.sync();
    await file?.close();
  }

  /** Puts the finished file in the place of another, in one step that outlives a power cut. */
  async replace(path: string): Promise<void> {
    await this.disk.rename(this.path, path);
    await this.disk.syncFolder(dirname(path));
  }

  async discard(): Promise<void> {
    this.isDiscarded = true;
    if (this.opening === undefined) return;
    await this.opening.then((file) => file.close()).catch(ignore);
    await this.disk.remove(this.path).catch(ignore);
  }
}

/** The folder that `dir` names. Nothing in it changes except under its lock. */
export class DataFolder {
  readonly path: string;
  /** Whether the lock stays between uses. */
  private isKept = false;
  private userCount = 0;
  private locking: Promise<Unlock> | undefined = undefined;

  constructor(
    readonly engine: Engine,
    readonly disk: Disk,
  ) {
    this.path = engine.settings.dir;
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
    const { locking } = this;
    if (this.isKept || this.userCount > 0) return;
    this.locking = undefined;
    await locking?.then((unlock) => unlock(), ignore);
  }

  private async acquire(): Promise<Unlock> {
    try {
      await this.make(this.path);
      for (let waitedMs = 0; waitedMs < LOCK_PATIENCE_MS; waitedMs += LOCK_RETRY_MS) {
        const unlock = await this.disk.lock(this.path);
        if (unlock !== undefined) return unlock;
        await new Promise<void>((retry) => this.engine.platform.setTimer(retry, LOCK_RETRY_MS, true));
      }
      throw new Error(`The folder ${this.path} is in use by another Atomis instance. Give each its own 'dir'.`);
    } catch (thrown) {
      this.locking = undefined;
      throw thrown;
    }
  }
}
