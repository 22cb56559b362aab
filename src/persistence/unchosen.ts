import { basename, dirname, join } from 'node:path';
import type { DataFolder } from './data-folder.js';
import { manifestPath } from './manifest.js';
import { readHead } from './stamps.js';
import type { StoredAof } from './stored-aof.js';
import { ignore } from './waiting.js';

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
    const { folder, rdbPath } = this;
    this.rdbPath = undefined;
    if (rdbPath === undefined || folder.disk.inspect(rdbPath) === undefined) return;
    const kept = folder.unusedPath(`${rdbPath}.outdated`);
    await folder.disk.rename(rdbPath, kept).catch((thrown) => {
      this.rdbPath = rdbPath;
      throw thrown;
    });
    await folder.disk.syncFolder(dirname(kept));
    this.report(rdbPath, kept);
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

  private report(path: string, kept: string): void {
    this.folder.engine.log('warning', `${path} was not loaded, and is kept as ${kept}. Delete that when you wish.`);
  }
}
