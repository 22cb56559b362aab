// Chooses between a folder's RDB file and its log by what they hold. File dates play no part: copying changes them.
import { basename } from 'node:path';
import { RdbReader } from '../../rdb/reader.js';
import type { DataFolder } from './data-folder.js';
import { Imprint } from './imprint.js';
import { type AofEnd, replayAof } from './replay.js';
import { type FileHead, type LogPosition, readHead, type Stamp } from './stamps.js';
import { type AofFile, findAof, type StoredAof, SUPERSEDES_FIELD } from './stored-aof.js';

/** What a start has put into memory. */
export interface Loaded {
  /** Of the file that was loaded, and of the one that was not. */
  readonly stamps: readonly [loaded: Stamp, other?: Stamp];
  /** Set if the log was loaded, and not the RDB file. */
  readonly log?: { readonly aof: StoredAof; readonly end: AofEnd };
  /** What was not chosen, and must not be overwritten. An RDB file that the log is known to include is not named. */
  readonly unchosenRdb?: string;
  readonly unchosenAof?: StoredAof;
}

function loadRdb(folder: DataFolder, dropsExpired: boolean): Promise<unknown> {
  const { loading } = folder.dataset;
  return folder.read(folder.rdbPath, (file) =>
    loading.replace(() => loading.readRdb(new RdbReader(file), dropsExpired)),
  );
}

async function fromRdb(folder: DataFolder, stamps: Loaded['stamps'], unchosenAof?: StoredAof): Promise<Loaded> {
  await loadRdb(folder, folder.engine.settings.replicaof === undefined);
  return { stamps, unchosenAof };
}

const fileAt = ({ files }: StoredAof, position: LogPosition | undefined): AofFile | undefined =>
  files.find(({ path }) => basename(path) === position?.name);

/** Whether the times that the two snapshots record show that the log's base is the later. */
const beganLater = (base: FileHead, rdb: FileHead): boolean =>
  Number(base.aux.get('ctime')) > Number(rdb.aux.get('ctime'));

/** Loads the log if its commands lead through the very data of the RDB file, which shows that it is no older. */
async function replayThroughRdb(folder: DataFolder, aof: StoredAof): Promise<AofEnd> {
  const { dataset, rdbPath } = folder;
  await loadRdb(folder, false);
  const imprint = await Imprint.take(dataset);
  const end = await replayAof(folder, aof, imprint);
  imprint.compare();
  if (imprint.wasReached) return end;
  throw new Error(
    `Cannot tell which is newer: ${rdbPath} and ${aof.path} hold different data. No file was changed. ` +
      `To start from the snapshot, move ${aof.path} out of the folder. ` +
      `To start from the append-only file, move ${rdbPath} out of the folder.`,
  );
}

async function fromNewer(folder: DataFolder, aof: StoredAof, base: FileHead, rdb: FileHead): Promise<Loaded> {
  const chooseRdb = (): Promise<Loaded> => fromRdb(folder, [rdb.stamp, base.stamp], aof);
  const chooseAof = (end: AofEnd): Loaded => ({ stamps: [base.stamp, rdb.stamp], log: { aof, end } });
  const { id, serial, position } = rdb.stamp;
  const isSameHistory = id === base.stamp.id;
  if (isSameHistory && base.stamp.serial > serial) return chooseAof(await replayAof(folder, aof));
  if (rdb.aux.get(SUPERSEDES_FIELD) === aof.fingerprint) return chooseRdb();
  const file = isSameHistory ? fileAt(aof, position) : undefined;
  if (file !== undefined) {
    const end = await replayAof(folder, aof);
    // A crash may have taken the end of the log, but not the snapshot that was saved meanwhile.
    const wholeBytes = file === end.file ? end.wholeBytes : file.size;
    return wholeBytes >= position!.offset ? chooseAof(end) : chooseRdb();
  }
  // Atomis names in an RDB file the log that it outdates. Without a stamp, that is all there is to go by.
  const isNotSuperseded = serial === 0 && rdb.aux.has(SUPERSEDES_FIELD);
  const isUnrelated = !isSameHistory && serial > 0 && base.stamp.serial > 0;
  const isLogNewer = isNotSuperseded || (!isUnrelated && beganLater(base, rdb));
  const end = await (isLogNewer ? replayAof(folder, aof) : replayThroughRdb(folder, aof));
  return { ...chooseAof(end), unchosenRdb: folder.rdbPath };
}

/** Loads the newest data in the folder, if there is any, whatever `appendonly` says. It changes no file. */
export async function loadNewest(folder: DataFolder): Promise<Loaded | undefined> {
  const { rdbPath } = folder;
  const aof = await findAof(folder);
  const rdb = folder.disk.inspect(rdbPath) && (await readHead(folder, rdbPath, true));
  if (aof === undefined) return rdb && fromRdb(folder, [rdb.stamp]);
  const base = await readHead(folder, aof.files[0].path, false);
  if (rdb !== undefined) return fromNewer(folder, aof, base, rdb);
  return { stamps: [base.stamp], log: { aof, end: await replayAof(folder, aof) } };
}
