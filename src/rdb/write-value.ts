import { type ByType, byType } from '../store/types/index.js';
import { bytesOfString } from '../store/types/string/string.js';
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

const WRITERS: ByType<RdbWriter> = {
  string: (writer, value) => writer.string(bytesOfString(value)),
  hash(writer, { fields }) {
    writer.length(fields.size);
    for (let at = 0; at < fields.size; at++) {
      writer.string(fields.keyAt(at));
      writer.string(fields.valueAt(at));
    }
  },
  list(writer, { elements }) {
    writer.length(elements.size);
    for (let at = 0; at < elements.size; at++) writer.string(elements.at(at));
  },
  set(writer, { members }) {
    writer.length(members.size);
    for (let at = 0; at < members.size; at++) writer.string(members.keyAt(at));
  },
  zset(writer, sortedSet) {
    const { members, scores } = sortedSet.entries();
    writer.length(members.length);
    for (let at = 0; at < members.length; at++) {
      writer.string(members[at]);
      writer.double(scores[at]);
    }
  },
  stream: writeStream,
};

/** In the encoding that `storedTypeOf` names. */
export const writeValue = (writer: RdbWriter, value: Value): void => byType(WRITERS, writer, value);
