import { dirname } from 'node:path';
import { ignore } from '../../support/async.js';
import type { Disk, WritableFile } from './disk.js';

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
