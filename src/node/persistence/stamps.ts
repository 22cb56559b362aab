import { RdbFileReader, startsWithRdb } from '../../rdb/file-reader.js';
import { RdbReader } from '../../rdb/reader.js';
import { type Bytes, bytesFromText, bytesToText } from '../../support/bytes.js';
import { ByteWindow } from './byte-window.js';
import { checksumOf, sealed, unsealed } from './checksums.js';
import type { DataFolder } from './data-folder.js';
import type { AuxFields } from './snapshots.js';

const HISTORY_FIELD = 'atomis-history';
/** Enough to hold the time at which the file was made. */
const HEAD_BYTES = 4096;

export interface LogPosition {
  /** The name of an increment. */
  readonly name: string;
  readonly offset: number;
}

/** Where an RDB file, saved or a base, stands among the files of one data set. */
export interface Stamp {
  readonly id: string;
  /** Counts the RDB files of that data set. It is 0 for a file with no stamp, whose id comes from its first bytes. */
  readonly serial: number;
  /** How far the log had come, for a file that was saved while the log followed the data. */
  readonly position?: LogPosition;
}

export interface FileHead {
  readonly stamp: Stamp;
  readonly aux: ReadonlyMap<Bytes, Bytes>;
}

function parseStamp(field: Bytes): Stamp {
  const [, id, serial, offset, name] = /^(\w+) (\d+)(?: (\d+) (.*))?$/s.exec(unsealed(bytesToText(field)) ?? '') ?? [];
  if (id === undefined) throw new Error(`its field ${HISTORY_FIELD} is damaged`);
  return { id, serial: Number(serial), position: name === undefined ? undefined : { name, offset: Number(offset) } };
}

/** Of an RDB file, or of a log file that may start with one. */
export function readHead(folder: DataFolder, path: string, mustBeRdb: boolean): Promise<FileHead> {
  return folder.read(path, (file) => {
    const head = new ByteWindow(file).range(0, Math.min(file.size, HEAD_BYTES));
    const isRdb = mustBeRdb || startsWithRdb(file);
    const aux = isRdb ? new RdbFileReader(new RdbReader(file)).aux : new Map<Bytes, Bytes>();
    const field = aux.get(HISTORY_FIELD);
    return { aux, stamp: field === undefined ? { id: checksumOf([head]), serial: 0 } : parseStamp(field) };
  });
}

/** Stamps the RDB files of an instance, so that a later start can put them in order without their dates. */
export class Stamper {
  private serial = 0;

  constructor(private id: string) {}

  /** Goes on from the file that was loaded, and after the other one if that has the same history. */
  continueFrom(loaded: Stamp, other?: Stamp): void {
    this.id = loaded.id;
    this.serial = Math.max(loaded.serial, other?.id === loaded.id ? other.serial : 0);
  }

  isOwn({ id }: Stamp): boolean {
    return id === this.id;
  }

  /** Call it at the instant of a snapshot. */
  stamp(position?: LogPosition): AuxFields {
    const place = position === undefined ? '' : ` ${position.offset} ${position.name}`;
    return { [HISTORY_FIELD]: bytesFromText(sealed(`${this.id} ${++this.serial}${place}`)) };
  }
}
