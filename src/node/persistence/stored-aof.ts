import { basename } from 'node:path';
import { type Bytes, bytesFromText } from '../../support/bytes.js';
import type { DataFolder } from './data-folder.js';
import { livePartsOf, manifestPath, partsOnDisk, readManifest } from './manifest.js';

/** An aux field of an RDB file that Atomis saves while the log is off: the fingerprint of the log that it outdates. */
export const SUPERSEDES_FIELD = 'atomis-supersedes-aof';

export interface AofFile {
  readonly path: string;
  readonly size: number;
  readonly isIncrement: boolean;
}

/** An append-only file as it is found in the folder. */
export interface StoredAof {
  /** Its folder, or the one file of Redis before 7.0. */
  readonly path: string;
  /** In the order of loading. */
  readonly files: readonly AofFile[];
  /** Changes with every write and rewrite, and not with copying. */
  readonly fingerprint: Bytes;
}

function describe(folder: DataFolder, path: string, isIncrement: boolean): AofFile {
  const facts = folder.disk.inspect(path);
  if (facts === undefined) throw new Error(`Cannot load ${path}: the manifest names it, but it is missing`);
  return { path, size: facts.size, isIncrement };
}

function storedAof(path: string, files: AofFile[]): StoredAof {
  const fingerprint = files.map((file) => `${basename(file.path)}:${file.size}`).join(' ');
  return { path, files, fingerprint: bytesFromText(fingerprint) };
}

/** Throws if files are missing, the manifest among them. */
export async function findAof(folder: DataFolder): Promise<StoredAof | undefined> {
  const parts = livePartsOf(await readManifest(folder));
  if (parts.length > 0) {
    const files = parts.map(({ name, type }) => describe(folder, folder.inAofFolder(name), type === 'i'));
    return storedAof(folder.aofFolder, files);
  }
  // A first start that was cut short leaves a first base and an empty increment, and no write was answered.
  const orphan = partsOnDisk(folder).find(
    ({ name, sequence, type }) =>
      sequence > 1 || (type === 'i' && describe(folder, folder.inAofFolder(name), true).size > 0),
  );
  if (orphan !== undefined) {
    throw new Error(`Cannot load ${folder.inAofFolder(orphan.name)}: ${manifestPath(folder)} is missing`);
  }
  const path = folder.singleAofPath;
  if (folder.disk.inspect(path) === undefined) return undefined;
  return storedAof(path, [describe(folder, path, false)]);
}

/** Throws if another process has a file of the log open for writing. */
export async function requireNoWriter(folder: DataFolder): Promise<void> {
  const { disk } = folder;
  const parts = [...(await readManifest(folder)), ...partsOnDisk(folder)];
  const paths = [folder.singleAofPath, ...parts.map(({ name }) => folder.inAofFolder(name))];
  const writer = await disk.findWriter?.(paths.filter((path) => disk.inspect(path) !== undefined));
  if (writer === undefined) return;
  throw new Error(
    `The append-only file in ${folder.path} is in use by ${writer}. Stop that first, or give each its own 'dir'.`,
  );
}
