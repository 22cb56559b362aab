import { type ByType, byType } from '../store/types/index.js';
import { bytesOfString, isString, lengthOfString, viewOfString } from '../store/types/string/string.js';
import { type Container, typeOfValue, type Value, type ValueType } from '../store/value.js';
import { TYPE } from './format.js';
import { writeStreamNode, writeStreamRest } from './stream.js';
import { LONGEST_INT32_TEXT, type RdbWriter } from './writer.js';

/** The plain encodings are the quickest to write, and Redis packs small values itself as it loads them. */
const STORED_TYPES: Readonly<Record<ValueType, number>> = {
  string: TYPE.string,
  hash: TYPE.hash,
  list: TYPE.list,
  set: TYPE.set,
  zset: TYPE.zset,
  stream: TYPE.stream2,
};

const STRING_PART_BYTES = 64 * 1024;

export const storedTypeOf = (value: Value): number => STORED_TYPES[typeOfValue(value)];

/** What follows the length of a value, in parts that are each quick to write. */
export interface Parts {
  readonly count: number;
  write(at: number): void;
}

function counted(writer: RdbWriter, count: number, write: (at: number) => void): Parts {
  writer.length(count);
  return { count, write };
}

const STARTERS: ByType<RdbWriter, Parts> = {
  string(writer, string) {
    const size = lengthOfString(string);
    writer.length(size);
    const write = (at: number): void =>
      writer.copy(viewOfString(string, at * STRING_PART_BYTES, Math.min(size, (at + 1) * STRING_PART_BYTES)));
    return { count: Math.ceil(size / STRING_PART_BYTES), write };
  },
  hash: (writer, hash) =>
    counted(writer, hash.size, (at) => {
      writer.string(hash.keyAt(at));
      writer.string(hash.valueAt(at));
    }),
  list: (writer, list) => counted(writer, list.size, (at) => writer.string(list.at(at))),
  set: (writer, set) => counted(writer, set.size, (at) => writer.string(set.keyAt(at))),
  zset: (writer, zset) =>
    counted(writer, zset.size, (at) => {
      writer.string(zset.keyAt(at));
      writer.double(zset.scoreAt(at));
    }),
  stream(writer, stream) {
    const nodes = stream.nodes.range();
    writer.length(nodes.length);
    const write = (at: number): void =>
      at < nodes.length ? writeStreamNode(writer, nodes[at]) : writeStreamRest(writer, stream);
    return { count: nodes.length + 1, write };
  },
};

/** Writes the start of a value that will not change until all of its parts are written. */
export const startValue = (writer: RdbWriter, value: Container): Parts => byType(STARTERS, writer, value);

/** In the encoding that `storedTypeOf` names. */
export function writeValue(writer: RdbWriter, value: Value): void {
  if (isString(value) && (typeof value !== 'object' || value.size <= LONGEST_INT32_TEXT))
    writer.string(bytesOfString(value));
  else {
    const { count, write } = startValue(writer, value);
    for (let at = 0; at < count; at++) write(at);
  }
}
