import { type ByType, byType } from '../store/types/index.js';
import { bytesOfString, isString, lengthOfString, viewOfString } from '../store/types/string/string.js';
import { type Container, typeOfValue, type Value, type ValueType } from '../store/value.js';
import { expiringHashType, hasFieldExpiry, startExpiringHash } from './field-expiry.js';
import { TYPE } from './format.js';
import { streamTypeOf, writeStreamNode, writeStreamRest } from './stream.js';
import { fieldExpiryDialectOf } from './versions.js';
import { LONGEST_INT32_TEXT, type RdbWriter } from './writer.js';

/** The plain encodings are the quickest to write, and Redis packs small values itself as it loads them. */
const STORED_TYPES: Readonly<Record<Exclude<ValueType, 'stream'>, number>> = {
  string: TYPE.string,
  hash: TYPE.hash,
  list: TYPE.list,
  set: TYPE.set,
  zset: TYPE.zset,
};

const STRING_PART_BYTES = 64 * 1024;

/** `version` is that of the file or payload, which must be new enough for the value. */
export function storedTypeOf(value: Value, version: number): number {
  if (hasFieldExpiry(value)) return expiringHashType(fieldExpiryDialectOf(version));
  const type = typeOfValue(value);
  return type === 'stream' ? streamTypeOf(version) : STORED_TYPES[type];
}

/** What follows the length of a value, in parts that are each quick to write. */
export interface Parts {
  readonly count: number;
  write(at: number): void;
}

function counted(writer: RdbWriter, count: number, write: (at: number) => void): Parts {
  writer.length(count);
  return { count, write };
}

const STARTERS: ByType<{ writer: RdbWriter; version: number }, Parts> = {
  string({ writer }, string) {
    const size = lengthOfString(string);
    writer.length(size);
    const write = (at: number): void =>
      writer.copy(viewOfString(string, at * STRING_PART_BYTES, Math.min(size, (at + 1) * STRING_PART_BYTES)));
    return { count: Math.ceil(size / STRING_PART_BYTES), write };
  },
  hash: ({ writer, version }, hash) =>
    hash.earliestExpiry !== undefined
      ? startExpiringHash(writer, hash, fieldExpiryDialectOf(version))
      : counted(writer, hash.size, (at) => {
          writer.string(hash.keyAt(at));
          writer.string(hash.valueAt(at));
        }),
  list: ({ writer }, list) => counted(writer, list.size, (at) => writer.string(list.at(at))),
  set: ({ writer }, set) => counted(writer, set.size, (at) => writer.string(set.keyAt(at))),
  zset: ({ writer }, zset) =>
    counted(writer, zset.size, (at) => {
      writer.string(zset.keyAt(at));
      writer.double(zset.scoreAt(at));
    }),
  stream({ writer, version }, stream) {
    const nodes = stream.nodes.range();
    writer.length(nodes.length);
    const write = (at: number): void =>
      at < nodes.length ? writeStreamNode(writer, nodes[at]) : writeStreamRest(writer, stream, streamTypeOf(version));
    return { count: nodes.length + 1, write };
  },
};

/** Writes the start of a value that will not change until all of its parts are written. */
export const startValue = (writer: RdbWriter, value: Container, version: number): Parts =>
  byType(STARTERS, { writer, version }, value);

/** In the encoding that `storedTypeOf` names. */
export function writeValue(writer: RdbWriter, value: Value, version: number): void {
  if (isString(value) && (typeof value !== 'object' || value.size <= LONGEST_INT32_TEXT))
    writer.string(bytesOfString(value));
  else {
    const { count, write } = startValue(writer, value, version);
    for (let at = 0; at < count; at++) write(at);
  }
}
