import { basename, dirname, join } from 'node:path';
import { ignore } from '../../support/async.js';
import type { DataFolder } from './data-folder.js';
import { manifestPath, nextPart } from './manifest.js';
import { readHead } from './stamps.js';
import type { StoredAof } from './stored-aof.js';

/** The files of the folder that were not loaded. They get another name before anything would overwrite them. */
export class Unchosen {
  rdbPath: string | undefined = undefined;
  aof: StoredAof | undefined = undefined;

  constructor(private readonly folder: DataFolder) {}

  /** Notes an RDB file that came after the start: from a restore, or from a Redis that shares the folder. */
  async noteIfForeign(rdbPath: string): Promise<void> {
    const { folder } = this;
    if (folder.disk.inspect(rdbPath)?.isFolder !== false) return;
    const head = await readHead(folder, rdbPath, true).catch(ignore);
    if (!head || !folder.stamper.isOwn(head.stamp)) this.rdbPath = rdbPath;
  }

  async keepRdb(): Promise<void> {
    if (this.rdbPath !== undefined) await this.rename(this.rdbPath);
    this.rdbPath = undefined;
  }

  /** A first base with no manifest is left by a start that was cut short, or is all that remains of the data. */
  keepLoneBase(): Promise<void> {
    return this.rename(this.folder.inAofFolder(nextPart(this.folder, [], 'b').name));
  }

  /** By a copy, as the log's folder may be a link or a mount point, and holds the lock. */
  async keepAof(): Promise<void> {
    const { folder, aof } = this;
    if (aof === undefined || folder.disk.inspect(aof.files[0].path) === undefined) return;
    const kept = folder.unusedPath(`${aof.path}.outdated`);
    if (aof.path === folder.aofFolder) {
      await folder.make(kept);
      for (const path of [...aof.files.map((file) => file.path), manifestPath(folder)]) {
        await folder.copy(path, join(kept, basename(path)));
      }
    } else await folder.copy(aof.path, kept);
    this.aof = undefined;
    this.report(aof.path, kept);
  }

  private async rename(path: string): Promise<void> {
    const { folder } = this;
    if (folder.disk.inspect(path) === undefined) return;
    const kept = folder.unusedPath(`${path}.outdated`);
    await folder.disk.rename(path, kept);
    await folder.disk.syncFolder(dirname(kept));
    this.report(path, kept);
  }

  private report(path: string, kept: string): void {
    this.folder.engine.log('warning', `${path} was not loaded, and is kept as ${kept}. Delete that when you wish.`);
  }
}
