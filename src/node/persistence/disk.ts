import type { ByteSource } from '../../rdb/reader.js';

interface FileFacts {
  readonly size: number;
  readonly isFolder: boolean;
  /** The same for all paths that lead to one file. A disk with no links needs none. */
  readonly identity?: string;
}

export interface ReadableFile extends ByteSource {
  close(): void;
}

/**
 * A write stores all of its bytes or fails, and may then have stored some. `writeNow` and `truncate` fail, and change
 * nothing, once another process has appended to the file or removed it.
 */
export interface WritableFile {
  /** Hands the bytes to the operating system within the call, which spares a small write a trip to another thread. */
  writeNow(chunks: readonly Buffer[], position: number): void;
  write(chunk: Buffer, position: number): Promise<void>;
  truncate(size: number): Promise<void>;
  sync(): Promise<void>;
  /** Waits for what is in flight. */
  close(): Promise<void>;
}

export type Unlock = () => Promise<void>;

/** All that persistence asks of a file system. Only what was synced, files and folders alike, outlives a power cut. */
export interface Disk {
  /** Undefined if there is nothing at the path. */
  inspect(path: string): FileFacts | undefined;
  list(folder: string): string[];
  openToRead(path: string): ReadableFile;
  /** `create` makes the file, or empties it. */
  openToWrite(path: string, mode: 'create' | 'existing'): Promise<WritableFile>;
  makeFolder(path: string): Promise<void>;
  syncFolder(path: string): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  /** Does nothing if there is no such file. */
  remove(path: string): Promise<void>;
  /** Undefined if somebody else holds the folder. The lock ends with the process at the latest. */
  lock(folder: string): Promise<Unlock | undefined>;
  /** Names another process that has one of the files open for writing, on a disk that others can reach. */
  findWriter?(paths: readonly string[]): Promise<string | undefined>;
}
