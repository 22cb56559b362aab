import { closeSync, fstatSync, openSync, readdirSync, readSync, statSync, writeSync, writevSync } from 'node:fs';
import { type FileHandle, mkdir, open, rm } from 'node:fs/promises';
import type { Disk, ReadableFile, WritableFile } from './disk.js';
import { lockFolder } from './node-lock.js';
import { findWriter } from './node-writers.js';
import { renamePatiently } from './rename.js';

class NodeFile implements WritableFile {
  /** Where the file ends unless somebody else writes to it. */
  private end: number;

  constructor(private readonly handle: FileHandle) {
    this.end = fstatSync(handle.fd).size;
  }

  writeNow(chunks: readonly Buffer[], position: number): void {
    const { fd } = this.handle;
    this.requireUntouched();
    let written = writevSync(fd, chunks, position);
    let start = 0;
    try {
      // After a short write, the next one either goes on or tells the reason.
      for (const chunk of chunks) {
        const end = start + chunk.length;
        while (written < end) written += writeSync(fd, chunk, written - start, end - written, position + written);
        start = end;
      }
    } finally {
      this.end = Math.max(this.end, position + written);
    }
  }

  async write(chunk: Buffer, position: number): Promise<void> {
    for (let written = 0; written < chunk.length; ) {
      written += (await this.handle.write(chunk, written, chunk.length - written, position + written)).bytesWritten;
      this.end = Math.max(this.end, position + written);
    }
  }

  async truncate(size: number): Promise<void> {
    this.requireUntouched();
    await this.handle.truncate(size);
    this.end = size;
  }

  sync(): Promise<void> {
    return this.handle.datasync();
  }

  close(): Promise<void> {
    return this.handle.close();
  }

  private requireUntouched(): void {
    const { size, nlink } = fstatSync(this.handle.fd);
    if (nlink === 0) throw new Error('another process has removed the file');
    if (size !== this.end) throw new Error('another process has written to the file');
  }
}

function openToRead(path: string): ReadableFile {
  const fd = openSync(path, 'r');
  return {
    size: fstatSync(fd).size,
    read(target, position) {
      for (let filled = 0; filled < target.length; ) {
        const byteCount = readSync(fd, target, filled, target.length - filled, position + filled);
        if (byteCount === 0) throw new Error('the file shrank while it was being read');
        filled += byteCount;
      }
    },
    close: () => closeSync(fd),
  };
}

export const nodeDisk: Disk = {
  inspect(path) {
    const stats = statSync(path, { throwIfNoEntry: false, bigint: true });
    return stats && { size: Number(stats.size), isFolder: stats.isDirectory(), identity: `${stats.dev}-${stats.ino}` };
  },
  list: (folder) => readdirSync(folder),
  openToRead,
  openToWrite: async (path, mode) => new NodeFile(await open(path, mode === 'create' ? 'w' : 'r+')),
  async makeFolder(path) {
    await mkdir(path, { recursive: true });
  },
  async syncFolder(path) {
    // Windows has no way to sync a folder.
    if (process.platform === 'win32') return;
    const handle = await open(path, 'r');
    await handle.sync().finally(() => handle.close());
  },
  rename: renamePatiently,
  remove: (path) => rm(path, { force: true }),
  lock: lockFolder,
  findWriter,
};
