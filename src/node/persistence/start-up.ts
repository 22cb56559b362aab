import { basename } from 'node:path';
import { ignore } from '../../support/async.js';
import type { AppendOnly } from './append-only.js';
import { type Loaded, loadNewest } from './choice.js';
import type { DataFolder } from './data-folder.js';
import type { WritableFile } from './disk.js';
import type { AofEnd } from './replay.js';
import { findAof, requireNoWriter, type StoredAof } from './stored-aof.js';

/** What an earlier process wrote may not be on disk yet, and clients are about to see it. */
async function openSynced(folder: DataFolder, path: string, size: number): Promise<WritableFile> {
  const file = await folder.disk.openToWrite(path, 'existing');
  try {
    if (folder.disk.inspect(path)?.size !== size) await file.truncate(size);
    await file.sync();
    return file;
  } catch (thrown) {
    await file.close().catch(ignore);
    throw thrown;
  }
}

async function resumeAof(folder: DataFolder, { files }: StoredAof, end: AofEnd, appendOnly: AppendOnly): Promise<void> {
  const last = files.at(-1)!;
  const sizeOf = (file: AofEnd['file']): number => (file === end.file ? end.wholeBytes : file.size);
  await folder.disk.syncFolder(folder.aofFolder);
  if (end.file !== last && end.file.isIncrement)
    await (await openSynced(folder, end.file.path, end.wholeBytes)).close();
  const totalBytes = files.reduce((total, file) => total + sizeOf(file), 0);
  const file = await openSynced(folder, last.path, sizeOf(last));
  appendOnly.resume({ file, name: basename(last.path) }, sizeOf(last), totalBytes);
}

async function keepTornTail(folder: DataFolder, aof: StoredAof, { file, wholeBytes }: AofEnd): Promise<void> {
  const { engine } = folder;
  const { path, size } = file;
  if (wholeBytes === size) return;
  const tail = `offset ${wholeBytes}: its last ${size - wholeBytes} bytes are an incomplete write`;
  if (engine.settings.appendonly) {
    const kept = folder.unusedPath(`${path}.cut-at-${wholeBytes}`);
    await folder.copy(path, kept, wholeBytes);
    engine.log('warning', `${path} is truncated to ${tail}, and are kept as ${kept}.`);
  } else {
    folder.unchosen.aof = aof;
    engine.log('warning', `${path} is read only up to ${tail}.`);
  }
}

function reportLoad({ engine, rdbPath }: DataFolder, { log }: Loaded): void {
  const { appendonly } = engine.settings;
  const isExpected = appendonly === (log !== undefined);
  const keyCount = engine.store.databases.reduce((total, db) => total + db.keys.size, 0);
  const why = isExpected ? '' : `, which has the newest data although appendonly is ${appendonly ? 'on' : 'off'}`;
  engine.log(isExpected ? 'notice' : 'warning', `Loaded ${keyCount} keys from ${log?.aof.path ?? rdbPath}${why}.`);
}

/** Loads the folder, which nobody else may be writing to. A writer that cannot be seen shows by a log that grows. */
async function loadAlone(folder: DataFolder): Promise<Loaded | undefined> {
  await requireNoWriter(folder);
  const before = await findAof(folder);
  const loaded = await loadNewest(folder);
  if ((await findAof(folder))?.fingerprint === before?.fingerprint) return loaded;
  throw new Error(`The append-only file in ${folder.path} is in use: it changed while it was being loaded.`);
}

/**
 * Loads the newest data in the folder, and opens the append-only file if that is on. No file changes before all is
 * loaded. An instance that stores nothing by itself only reads, and `willWrite` is false.
 */
export async function startUp(folder: DataFolder, appendOnly: AppendOnly, willWrite: boolean): Promise<void> {
  const { appendonly } = folder.engine.settings;
  const loaded = await (willWrite ? loadAlone(folder) : loadNewest(folder));
  if (loaded !== undefined) {
    const { log } = loaded;
    folder.stamper.continueFrom(...loaded.stamps);
    folder.unchosen.rdbPath = loaded.unchosenRdb;
    folder.unchosen.aof = loaded.unchosenAof;
    if (log !== undefined) await keepTornTail(folder, log.aof, log.end);
    reportLoad(folder, loaded);
    // The log is about to move on, after which the next start might not be able to choose.
    if (appendonly) await folder.unchosen.keepRdb();
    if (appendonly && log?.aof.files.at(-1)?.isIncrement) await resumeAof(folder, log.aof, log.end, appendOnly);
  } else if (appendonly) await folder.unchosen.keepLoneBase();
  if (appendonly && !appendOnly.isOn) await appendOnly.start(folder);
}
