import { RdbFileReader } from '../rdb/file-reader.js';
import { RdbReader } from '../rdb/reader.js';
import type { AppendOnly } from './append-only.js';
import type { DataFolder } from './data-folder.js';
import type { WritableFile } from './disk.js';
import { LOADING } from './loading.js';
import { type AofEnd, replayAof } from './replay.js';
import { findAof, type StoredAof, SUPERSEDES_FIELD } from './stored-aof.js';
import { ignore, reasonOf } from './waiting.js';

/** `rdb-by-date` rests on file times, which is no proof. */
type Choice = 'aof' | 'rdb' | 'rdb-by-date';

/** For an RDB file that another program saved. Its `ctime` is the second in which its snapshot began. */
function chooseByDate(folder: DataFolder, aof: StoredAof, ctime: number): Choice {
  const { engine, rdbPath } = folder;
  const aofAtMs = aof.files.reduce((latestMs, file) => Math.max(latestMs, file.modifiedAtMs), 0);
  const rdbLatestMs = Math.min(folder.disk.inspect(rdbPath)!.modifiedAtMs, ctime * 1000 + 1000);
  if (aofAtMs < ctime * 1000) return 'rdb-by-date';
  if (aofAtMs > rdbLatestMs) return 'aof';
  engine.log('warning', `Either of ${rdbPath} and ${aof.path} may be the newer, so 'appendonly' decides.`);
  return engine.settings.appendonly ? 'aof' : 'rdb-by-date';
}

/** Chooses the newer of the two, whatever `appendonly` says now. */
async function chooseNewer(folder: DataFolder, aof: StoredAof): Promise<Choice> {
  const { engine, rdbPath } = folder;
  try {
    const { aux } = await folder.read(rdbPath, (file) => new RdbFileReader(new RdbReader(file)));
    if (!aux.has(SUPERSEDES_FIELD)) return chooseByDate(folder, aof, Number(aux.get('ctime')));
    return aux.get(SUPERSEDES_FIELD) === aof.fingerprint ? 'rdb' : 'aof';
  } catch (thrown) {
    if (!engine.settings.appendonly) throw thrown;
    engine.log('warning', `${reasonOf(thrown)}. The append-only file is loaded, although it may be the older.`);
    return 'aof';
  }
}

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
  appendOnly.resume(await openSynced(folder, last.path, sizeOf(last)), sizeOf(last), totalBytes);
}

async function startFromAof(folder: DataFolder, aof: StoredAof, appendOnly: AppendOnly): Promise<void> {
  const { engine } = folder;
  const end = await replayAof(folder, aof);
  const { path, size } = end.file;
  const isOn = engine.settings.appendonly;
  if (end.wholeBytes < size) {
    const tail = `its last ${size - end.wholeBytes} bytes are an incomplete write`;
    engine.log('warning', `${path} is ${isOn ? 'truncated' : 'read only up'} to offset ${end.wholeBytes}: ${tail}.`);
  }
  if (isOn && aof.files.at(-1)!.isIncrement) await resumeAof(folder, aof, end, appendOnly);
}

async function setAside(folder: DataFolder, { path }: StoredAof): Promise<void> {
  const newPath = `${path}.outdated-${folder.engine.platform.nowMs()}`;
  await folder.disk.rename(path, newPath);
  folder.engine.log('warning', `${path} is older than the RDB file by its date, and is kept as ${newPath}.`);
}

/** Loads the newest data in the folder, and opens the append-only file if that is on. Damage changes no file. */
export async function startUp(folder: DataFolder, appendOnly: AppendOnly): Promise<void> {
  const { engine, rdbPath } = folder;
  const { settings } = engine;
  const aof = await findAof(folder);
  const hasRdb = folder.disk.inspect(rdbPath) !== undefined;
  const choice = aof === undefined ? 'rdb' : hasRdb ? await chooseNewer(folder, aof) : 'aof';
  const reportLoad = (path: string, isExpected: boolean): void => {
    const keyCount = engine.store.databases.reduce((total, db) => total + db.keys.size, 0);
    const why = isExpected
      ? ''
      : `, which has the newest data although appendonly is ${settings.appendonly ? 'on' : 'off'}`;
    engine.log(isExpected ? 'notice' : 'warning', `Loaded ${keyCount} keys from ${path}${why}.`);
  };
  if (aof !== undefined && choice === 'aof') {
    await startFromAof(folder, aof, appendOnly);
    reportLoad(aof.path, settings.appendonly);
  } else if (hasRdb) {
    const loading = LOADING.of(engine);
    const dropsExpired = settings.replicaof === undefined;
    await folder.read(rdbPath, (file) => loading.replace(() => loading.readRdb(new RdbReader(file), dropsExpired)));
    reportLoad(rdbPath, !settings.appendonly);
  }
  if (!settings.appendonly || appendOnly.isOn) return;
  if (aof !== undefined && choice === 'rdb-by-date') await setAside(folder, aof);
  await appendOnly.start(folder);
}
