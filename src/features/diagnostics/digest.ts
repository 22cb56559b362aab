// Fingerprints of data that equal Redis's, so that two servers of either kind can be compared.
import { sha1 } from '@noble/hashes/legacy.js';
import type { Database } from '../../store/database.js';
import { type ByType, byType } from '../../store/types/index.js';
import { LARGEST_ID, ZERO_ID } from '../../store/types/stream/id.js';
import { bytesOfString } from '../../store/types/string/string.js';
import { typeOfValue, type Value, type ValueType } from '../../store/value.js';
import { type Bytes, bytesFromArray, bytesToBuffer } from '../../support/bytes.js';
import { formatG } from '../../support/float-text.js';

const TYPE_NUMBERS: Record<ValueType, number> = { string: 0, list: 1, set: 2, zset: 3, hash: 4, stream: 6 };

const bigEndian = (value: number): Bytes =>
  String.fromCharCode(value >>> 24, (value >>> 16) & 255, (value >>> 8) & 255, value & 255);

class Digest {
  private state: Uint8Array = new Uint8Array(20);

  /** Redis tells a field that has an expiry from one without, and Valkey does not. */
  constructor(readonly marksFields = true) {}

  get bytes(): Bytes {
    return bytesFromArray(this.state);
  }

  get hex(): string {
    return Buffer.from(this.state).toString('hex');
  }

  /** The order of such parts makes no difference. */
  add(part: Bytes): void {
    const hash = sha1(bytesToBuffer(part));
    for (let at = 0; at < hash.length; at++) this.state[at] ^= hash[at];
  }

  /** The order of such parts counts. */
  append(part: Bytes): this {
    this.add(part);
    this.state = sha1(this.state);
    return this;
  }

  addPair(name: Bytes, value: Bytes, expires = false): void {
    const pair = new Digest().append(name).append(value);
    if (expires && this.marksFields) pair.add('!!hexpire!!');
    this.add(pair.bytes);
  }
}

const CONTENTS: ByType<Digest> = {
  string: (digest, value) => digest.append(bytesOfString(value)),
  hash(digest, hash) {
    for (let at = 0; at < hash.size; at++)
      digest.addPair(hash.keyAt(at), hash.valueAt(at), hash.expiryAt(at) !== undefined);
  },
  list(digest, list) {
    for (let at = 0; at < list.size; at++) digest.append(list.at(at));
  },
  set(digest, set) {
    for (let at = 0; at < set.size; at++) digest.add(set.keyAt(at));
  },
  zset(digest, sortedSet) {
    for (let at = 0; at < sortedSet.size; at++) digest.addPair(sortedSet.keyAt(at), formatG(sortedSet.scoreAt(at), 17));
  },
  stream(digest, stream) {
    for (const { id, fields } of stream.range(ZERO_ID, LARGEST_ID, stream.size)) {
      for (const part of [String(id).replace('-', '.'), ...fields]) digest.append(part);
    }
  },
};

function withValue(digest: Digest, db: Database, key: Bytes, value: Value): Digest {
  digest.append(bigEndian(TYPE_NUMBERS[typeOfValue(value)]));
  byType(CONTENTS, digest, value);
  if (db.isExpired(key) || db.expiresAtMs(key) !== undefined) digest.add('!!expire!!');
  return digest;
}

/** All zeros for a key that is absent. */
export function digestOfKey(db: Database, key: Bytes, marksFields?: boolean): string {
  const value = db.peek(key);
  return (value === undefined ? new Digest() : withValue(new Digest(marksFields), db, key, value)).hex;
}

export function digestOfDatabases(databases: readonly Database[], marksFields?: boolean): string {
  const digest = new Digest();
  for (const db of databases.filter(({ keys }) => keys.size > 0)) {
    digest.append(bigEndian(db.index));
    for (let at = 0; at < db.keys.size; at++) {
      const key = db.keys.keyAt(at);
      digest.add(withValue(new Digest(marksFields).append(key), db, key, db.valueAt(at)).bytes);
    }
  }
  return digest.hex;
}
