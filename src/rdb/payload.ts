import { LONGEST_PACKED_STRING, StringValue } from '../store/types/string/string.js';
import type { Value } from '../store/value.js';
import { type Bytes, bytesFromArray, bytesToBuffer } from '../support/bytes.js';
import { Crc64 } from './crc64.js';
import { CHECKSUM_BYTES, isReadableVersion, malformed, OPCODE, RdbError, VERSION } from './format.js';
import { readValue } from './read-value.js';
import { RdbReader, sourceOfBuffer } from './reader.js';
import { type Dialect, OLDEST_DIALECT, versionOfValue } from './versions.js';
import { storedTypeOf, writeValue } from './write-value.js';
import { RdbWriter } from './writer.js';

const FOOTER_BYTES = 2 + CHECKSUM_BYTES;

/** What was written, followed by the version and checksum: the form of DUMP and FUNCTION DUMP. */
function sealPayload(pieces: Buffer[], version: number): Bytes {
  const payload = Buffer.concat(pieces.concat(Buffer.alloc(FOOTER_BYTES)));
  const checksumAt = payload.writeUInt16LE(version, payload.length - FOOTER_BYTES);
  payload.writeBigUInt64LE(new Crc64().update(payload.subarray(0, checksumAt)).value, checksumAt);
  return bytesFromArray(payload);
}

/** Checks the version and checksum, and gives a reader of what they cover. */
function openPayload(bytes: Bytes): { reader: RdbReader; version: number } {
  if (bytes.length < FOOTER_BYTES) throw new RdbError('checksum', 'the payload is too short for a checksum');
  const payload = bytesToBuffer(bytes);
  const version = payload.readUInt16LE(payload.length - FOOTER_BYTES);
  if (!isReadableVersion(version)) throw new RdbError('version', `the payload has RDB version ${version}`);
  const checksum = new Crc64().update(payload.subarray(0, -CHECKSUM_BYTES)).value;
  if (checksum !== payload.readBigUInt64LE(payload.length - CHECKSUM_BYTES)) {
    throw new RdbError('checksum', 'the checksum is wrong');
  }
  return { reader: new RdbReader(sourceOfBuffer(payload.subarray(0, -FOOTER_BYTES))), version };
}

export function encodeValue(value: Value, dialect: Dialect = OLDEST_DIALECT): Bytes {
  const version = versionOfValue(value, dialect);
  const writer = new RdbWriter();
  writer.byte(storedTypeOf(value, version));
  if (value instanceof StringValue && value.size > LONGEST_PACKED_STRING) {
    // The writer would make one more copy of it.
    writer.length(value.size);
    return sealPayload([...writer.take(), value.view()], version);
  }
  writeValue(writer, value, version);
  return sealPayload(writer.take(), version);
}

/** Throws an `RdbError`. */
export function decodeValue(payload: Bytes): Value {
  const { reader, version } = openPayload(payload);
  const value = readValue(reader, reader.byte(), version);
  if (reader.remaining > 0) throw malformed('bytes follow the value');
  return value;
}

export function writeLibraries(writer: RdbWriter, sources: readonly Bytes[]): void {
  for (const source of sources) {
    writer.byte(OPCODE.library);
    writer.string(source);
  }
}

export function encodeLibraries(sources: readonly Bytes[]): Bytes {
  const writer = new RdbWriter();
  writeLibraries(writer, sources);
  return sealPayload(writer.take(), VERSION.base);
}

/** Throws an `RdbError`, whose fault is `unsupported` for a record that is no library. */
export function decodeLibraries(payload: Bytes): Bytes[] {
  const { reader } = openPayload(payload);
  const sources: Bytes[] = [];
  while (reader.remaining > 0) {
    const opcode = reader.byte();
    if (opcode === OPCODE.prereleaseFunction) throw malformed('a function has the format of a 7.0 release candidate');
    if (opcode !== OPCODE.library) throw new RdbError('unsupported', 'a record is not a function library');
    sources.push(reader.string());
  }
  return sources;
}
