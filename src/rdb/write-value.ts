import { HashValue } from '../store/types/hash/hash.js';
import { ListValue } from '../store/types/list/list.js';
import { SetValue } from '../store/types/set/set.js';
import { SortedSetValue } from '../store/types/sorted-set/sorted-set.js';
import type { StreamValue } from '../store/types/stream/stream.js';
import { bytesOfString, isString } from '../store/types/string/string.js';
import { typeOfValue, type Value, type ValueType } from '../store/value.js';
import { TYPE } from './format.js';
import { writeStream } from './stream.js';
import type { RdbWriter } from './writer.js';

/** The plain encodings are the quickest to write, and Redis packs small values itself as it loads them. */
const STORED_TYPES: Readonly<Record<ValueType, number>> = {
  string: TYPE.string,
  hash: TYPE.hash,
  list: TYPE.list,
  set: TYPE.set,
  zset: TYPE.zset,
  stream: TYPE.stream2,
};

export const storedTypeOf = (value: Value): number => STORED_TYPES[typeOfValue(value)];

function writeHash(writer: RdbWriter, { fields }: HashValue): void {
  writer.length(fields.size);
  for (let at = 0; at < fields.size; at++) {
    writer.string(fields.keyAt(at));
    writer.string(fields.valueAt(at));
  }
}

function writeList(writer: RdbWriter, { elements }: ListValue): void {
  writer.length(elements.size);
  for (let at = 0; at < elements.size; at++) writer.string(elements.at(at));
}

function writeSet(writer: RdbWriter, { members }: SetValue): void {
  writer.length(members.size);
  for (let at = 0; at < members.size; at++) writer.string(members.keyAt(at));
}

function writeSortedSet(writer: RdbWriter, sortedSet: SortedSetValue): void {
  const { members, scores } = sortedSet.entries();
  writer.length(members.length);
  for (let at = 0; at < members.length; at++) {
    writer.string(members[at]);
    writer.double(scores[at]);
  }
}

/** In the encoding that `storedTypeOf` names. */
export function writeValue(writer: RdbWriter, value: Value): void {
  if (isString(value)) writer.string(bytesOfString(value));
  else if (value instanceof HashValue) writeHash(writer, value);
  else if (value instanceof ListValue) writeList(writer, value);
  else if (value instanceof SetValue) writeSet(writer, value);
  else if (value instanceof SortedSetValue) writeSortedSet(writer, value);
  else writeStream(writer, value as StreamValue);
}
