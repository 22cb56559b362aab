// The entries in the body of a small hash, set or sorted set. Each is a packed name, and then its `Trailer`.
import type { Bytes } from '../../support/bytes.js';
import type { Body } from '../memory/body.js';
import { isPackedAt, LONG, readPacked, skipPacked } from '../memory/packing.js';

/** A number of bytes, or a second packed string. */
export type Trailer = number;
export const PACKED_TRAILER: Trailer = -1;

/** Redis keeps longer names and values in its compact forms only if told to. */
export const LONGEST_COMPACT_STRING = 64;
/** Where Redis would use a hash table, a body takes only as much as is quick to search. */
export const MOST_OUTGROWN_ENTRIES = 64;
export const LARGEST_OUTGROWN_BYTES = 16 * 1024;

/** Whether the body can take an entry, or stay as it is with `entryCount` 0. Marks it where Redis's form would end. */
export function hasRoom(body: Body, entryCount: number, growth: number, isCompact: boolean): boolean {
  if (isCompact && !body.isOutgrown) return true;
  if (body.count + entryCount > MOST_OUTGROWN_ENTRIES || body.length + growth > LARGEST_OUTGROWN_BYTES) return false;
  body.markOutgrown();
  return true;
}

function skipEntry(bytes: Buffer, at: number, trailer: Trailer): number {
  const nameEnd = skipPacked(bytes, at);
  return trailer === PACKED_TRAILER ? skipPacked(bytes, nameEnd) : nameEnd + trailer;
}

/** The index of the name, or -1. The cursor goes to an entry that is found. */
export function findEntry(body: Body, name: Bytes, trailer: Trailer): number {
  const { bytes, start, count } = body;
  const { length } = name;
  const first = Math.min(length, LONG);
  const ending = length > 0 && length < LONG ? name.charCodeAt(length - 1) : -1;
  for (let index = 0, at = start; index < count; index++, at = skipEntry(bytes, at, trailer)) {
    if (bytes[at] !== first || (ending >= 0 && bytes[at + length] !== ending)) continue;
    if (!isPackedAt(bytes, at, name)) continue;
    body.cursorIndex = index;
    body.cursorOffset = at - start;
    return index;
  }
  return -1;
}

/** Moves the cursor to an entry, or to the end, and gives where that is in the bytes. */
export function seekEntry(body: Body, index: number, trailer: Trailer): number {
  if (index < body.cursorIndex) body.rewind();
  const { bytes, start } = body;
  let at = start + body.cursorOffset;
  for (let passed = body.cursorIndex; passed < index; passed++) at = skipEntry(bytes, at, trailer);
  body.cursorIndex = index;
  body.cursorOffset = at - start;
  return at;
}

export const nameAt = (body: Body, index: number, trailer: Trailer): Bytes =>
  readPacked(body.bytes, seekEntry(body, index, trailer));

export function removeEntries(body: Body, index: number, count: number, trailer: Trailer): void {
  const from = seekEntry(body, index, trailer);
  let to = from;
  for (let passed = 0; passed < count; passed++) to = skipEntry(body.bytes, to, trailer);
  body.splice(from - body.start, to - from, 0, -count);
}
