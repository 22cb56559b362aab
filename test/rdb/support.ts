import { readFileSync } from 'node:fs';
import { Crc64 } from '../../src/rdb/crc64.js';
import { RdbFileReader } from '../../src/rdb/file-reader.js';
import { RdbReader, sourceOfBuffer } from '../../src/rdb/reader.js';
import { LARGEST_ID, ZERO_ID } from '../../src/store/types/stream/id.js';

export const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));

/** The body, followed by a version and the right checksum. */
export function sealed(body, version = 10) {
  const payload = Buffer.from(`${body}${String.fromCharCode(version)}${'\0'.repeat(9)}`, 'latin1');
  payload.writeBigUInt64LE(new Crc64().update(payload.subarray(0, -8)).value, payload.length - 8);
  return payload.toString('latin1');
}

export function readRecords(content) {
  const records = [];
  const file = new RdbFileReader(new RdbReader(sourceOfBuffer(content)));
  while (file.next({ onKey: (record) => records.push({ ...record }), onLibrary() {} }));
  return records;
}

const byPosition = (size, at) => Array.from({ length: size }, (_, position) => at(position)).flat();

const CONTENTS = {
  list: (list) => list.slice(0, list.size),
  set: (set) => set.toArray(),
  hash: (hash) => byPosition(hash.size, (at) => [hash.keyAt(at), hash.valueAt(at)]),
  zset: (zset) => zset.members().flatMap((member) => [member, zset.scoreOf(member)]),
  stream: (stream) => stream.range(ZERO_ID, LARGEST_ID, stream.size).flatMap(({ id, fields }) => [`${id}`, ...fields]),
};

export const contentOf = (value) => (typeof value === 'object' ? CONTENTS[value.type](value) : value);
