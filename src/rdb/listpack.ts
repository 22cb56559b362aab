import type { Bytes } from '../support/bytes.js';
import { type Int64, parseInt64 } from '../support/integers.js';
import { END_MARK, PackedCursor, UNCOUNTED } from './packed.js';

const HEADER_BYTES = 6;
/** The longest header and trailer of one item. */
const ITEM_OVERHEAD_BYTES = 10;

// The first byte of an item. Below STRING_6, it is itself a small integer.
const STRING_6 = 0x80;
const INTEGER_13 = 0xc0;
const STRING_12 = 0xe0;
const STRING_32 = 0xf0;
const FIRST_WIDE_INTEGER = 0xf1;
const INTEGER_WIDTHS = [2, 3, 4, 8];

/** Each item ends with its own length, in groups of seven bits, so that the list can be walked backwards. */
function trailerBytes(itemBytes: number): number {
  if (itemBytes <= 127) return 1;
  if (itemBytes < 2 ** 14 - 1) return 2;
  if (itemBytes < 2 ** 21 - 1) return 3;
  return itemBytes < 2 ** 28 - 1 ? 4 : 5;
}

function readItem(cursor: PackedCursor, first: number): Bytes {
  if (first < STRING_6) return `${first}`;
  if (first < INTEGER_13) return cursor.string(first - STRING_6);
  if (first < STRING_12) return `${((((first - INTEGER_13) << 8) | cursor.byte()) << 19) >> 19}`;
  if (first < STRING_32) return cursor.string(((first - STRING_12) << 8) | cursor.byte());
  if (first === STRING_32) return cursor.string(cursor.unsigned(4));
  cursor.check(first - FIRST_WIDE_INTEGER < INTEGER_WIDTHS.length);
  return cursor.integer(INTEGER_WIDTHS[first - FIRST_WIDE_INTEGER]);
}

export function decodeListpack(blob: Buffer): Bytes[] {
  const cursor = new PackedCursor(blob, 'listpack');
  cursor.check(cursor.unsigned(4) === blob.length);
  const count = cursor.unsigned(2);
  const items: Bytes[] = [];
  for (let first = cursor.byte(); first !== END_MARK; first = cursor.byte()) {
    const start = cursor.at - 1;
    items.push(readItem(cursor, first));
    cursor.skip(trailerBytes(cursor.at - start));
  }
  cursor.check(count === items.length || count === UNCOUNTED);
  cursor.expectEnd();
  return items;
}

function putInteger(blob: Buffer, at: number, value: Int64): number {
  if (value >= 0 && value < STRING_6) return blob.writeUInt8(Number(value), at);
  if (value >= -4096 && value < 4096) return blob.writeUInt16BE((INTEGER_13 << 8) | (Number(value) & 0x1fff), at);
  const kind = INTEGER_WIDTHS.findIndex((width) => value >= -(2 ** (width * 8 - 1)) && value < 2 ** (width * 8 - 1));
  const width = INTEGER_WIDTHS[kind];
  blob[at] = FIRST_WIDE_INTEGER + kind;
  return width === 8 ? blob.writeBigInt64LE(BigInt(value), at + 1) : blob.writeIntLE(Number(value), at + 1, width);
}

function putString(blob: Buffer, at: number, text: Bytes): number {
  const { length } = text;
  let start: number;
  if (length < 64) start = blob.writeUInt8(STRING_6 | length, at);
  else if (length < 4096) start = blob.writeUInt16BE((STRING_12 << 8) | length, at);
  else start = blob.writeUInt32LE(length, blob.writeUInt8(STRING_32, at));
  return start + blob.write(text, start, 'latin1');
}

export function encodeListpack(items: readonly (Bytes | Int64)[]): Buffer {
  let mostBytes = HEADER_BYTES + 1;
  for (const item of items) mostBytes += ITEM_OVERHEAD_BYTES + (typeof item === 'string' ? item.length : 0);
  const blob = Buffer.allocUnsafe(mostBytes);
  let at = HEADER_BYTES;
  for (const item of items) {
    const value = typeof item === 'string' ? (parseInt64(item) ?? item) : item;
    const itemBytes = (typeof value === 'string' ? putString(blob, at, value) : putInteger(blob, at, value)) - at;
    at += itemBytes;
    const groups = trailerBytes(itemBytes);
    for (let group = 0; group < groups; group++) {
      blob[at++] = ((itemBytes >>> (7 * (groups - group - 1))) & 127) | (group === 0 ? 0 : 128);
    }
  }
  blob[at++] = END_MARK;
  blob.writeUInt32LE(at, 0);
  blob.writeUInt16LE(Math.min(items.length, UNCOUNTED), 4);
  return blob.subarray(0, at);
}
