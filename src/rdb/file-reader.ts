import type { Value } from '../store/value.js';
import { type Bytes, bytesToText } from '../support/bytes.js';
import type { Int64 } from '../support/integers.js';
import { ACTIVE_TIMES_FIELD, restoreActiveTimes } from './active-times.js';
import {
  CHECKSUM_BYTES,
  EmptyValueError,
  HEADER_BYTES,
  HEADER_PATTERN,
  malformed,
  NEWEST_REDIS_VERSION,
  OPCODE,
  RdbError,
  VERSION,
} from './format.js';
import { readValue, refusalOfKeyMetadata, refusalOfModule } from './read-value.js';
import { type ByteSource, RdbReader } from './reader.js';

const FIRST_VERSION_WITH_CHECKSUM = 5;
const LONGEST_SHOWN_KEY = 100;

export interface KeyRecord {
  dbIndex: number;
  key: Bytes;
  value: Value;
  expiresAtMs: Int64 | undefined;
  idleSeconds: number | undefined;
  frequency: number | undefined;
}

export interface RdbVisitor {
  /** The record is reused for the next key. */
  onKey(record: Readonly<KeyRecord>): void;
  onLibrary(source: Bytes): void;
}

export const showKey = (key: Bytes): string => JSON.stringify(bytesToText(key.slice(0, LONGEST_SHOWN_KEY)));

/** A log starts with `*` or `#`. */
export const startsWithRdb = (file: ByteSource): boolean =>
  /^(REDIS|VALKEY)/.test(new RdbReader(file).bytes(Math.min(HEADER_BYTES, file.size)));

function readVersion(reader: RdbReader): number {
  const header = reader.bytes(Math.min(HEADER_BYTES, reader.remaining));
  const [, maker, digits] = HEADER_PATTERN.exec(header) ?? [];
  const version = Number(digits);
  if (!(version > 0)) throw malformed('it is not an RDB file');
  const newest = maker === 'REDIS' ? NEWEST_REDIS_VERSION : VERSION.valkey;
  if (version <= newest) return version;
  throw new RdbError('version', `RDB version ${version} is newer than ${newest}, the last one known`);
}

/** Reads an RDB file record by record. Every method may throw an `RdbError`. */
export class RdbFileReader {
  readonly aux = new Map<Bytes, Bytes>();
  private readonly version: number;
  private readonly record: KeyRecord = {
    dbIndex: 0,
    key: '',
    value: '',
    expiresAtMs: undefined,
    idleSeconds: undefined,
    frequency: undefined,
  };
  private opcode: number;
  /** Of the next key. */
  private activeTimes: Bytes | undefined = undefined;

  /** Reads the header, with the aux fields that follow it. */
  constructor(private readonly reader: RdbReader) {
    this.version = readVersion(reader);
    for (this.opcode = reader.byte(); this.opcode === OPCODE.aux; this.opcode = reader.byte()) this.readAux();
  }

  /** Reads one record. Gives false after the last one, once the checksum has been found right. */
  next(visitor: RdbVisitor): boolean {
    const { opcode } = this;
    if (opcode === OPCODE.end) {
      this.verifyChecksum();
      return false;
    }
    if (opcode < OPCODE.extension) this.readKey(opcode, visitor);
    else this.readOther(opcode, visitor);
    this.opcode = this.reader.byte();
    return true;
  }

  private readAux(): void {
    const name = this.reader.string();
    if (name === ACTIVE_TIMES_FIELD) this.activeTimes = this.reader.string();
    else this.aux.set(name, this.reader.string());
  }

  private readKey(type: number, visitor: RdbVisitor): void {
    const { reader, record } = this;
    record.key = reader.string();
    let value: Value | undefined;
    try {
      value = readValue(reader, type, this.version);
    } catch (thrown) {
      if (thrown instanceof RdbError) thrown.message += `, in the key ${showKey(record.key)}`;
      if (!(thrown instanceof EmptyValueError)) throw thrown;
    }
    if (value !== undefined) {
      if (this.activeTimes !== undefined) restoreActiveTimes(value, this.activeTimes);
      record.value = value;
      visitor.onKey(record);
    }
    this.activeTimes = undefined;
    record.expiresAtMs = record.idleSeconds = record.frequency = undefined;
  }

  private readOther(opcode: number, visitor: RdbVisitor): void {
    const { reader, record } = this;
    if (opcode === OPCODE.expiryMs) record.expiresAtMs = reader.timeMs();
    else if (opcode === OPCODE.expirySeconds) record.expiresAtMs = reader.raw(4).readInt32LE() * 1000;
    else if (opcode === OPCODE.idleSeconds) record.idleSeconds = reader.length();
    else if (opcode === OPCODE.frequency) record.frequency = reader.byte();
    else if (opcode === OPCODE.selectDb) record.dbIndex = reader.length();
    else if (opcode === OPCODE.aux) this.readAux();
    else if (opcode === OPCODE.library) visitor.onLibrary(reader.string());
    else if (opcode === OPCODE.sizeHint) this.skipHints(2);
    else if (opcode === OPCODE.slotInfo) this.skipHints(3);
    else if (opcode === OPCODE.moduleData) throw refusalOfModule(reader);
    else if (opcode === OPCODE.extension) this.readExtension();
    else throw new RdbError('unsupported', 'a function has the format of a 7.0 release candidate');
  }

  private readExtension(): void {
    if (this.version !== VERSION.valkey) throw refusalOfKeyMetadata();
    // The name of the import, and both ends of each range of slots.
    this.reader.string();
    this.skipHints(2 * this.reader.count());
  }

  /** Sizes to allocate in advance, which nothing vouches for. */
  private skipHints(count: number): void {
    for (let left = count; left > 0; left--) this.reader.length();
  }

  /** The reader must stand at the checksum. */
  verifyChecksum(): void {
    if (this.version < FIRST_VERSION_WITH_CHECKSUM) return;
    const actual = this.reader.checksum();
    const stored = this.reader.raw(CHECKSUM_BYTES).readBigUInt64LE();
    // `rdbchecksum no` stores zero.
    if (stored !== 0n && stored !== actual) throw new RdbError('checksum', 'the checksum is wrong');
  }
}
