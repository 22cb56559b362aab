// One command can build far more than it was sent. These checks come first, since a full heap ends the process.
import { ErrorReply, ListReply, type Reply } from '../protocol/reply.js';
import type { Container } from '../store/value.js';
import type { Bytes } from '../support/bytes.js';
import type { Client } from './client.js';
import { MEMORY_IS_SHORT } from './memory-watch.js';

/** What a new string takes beside its bytes, with its place in a list that grows. */
export const STRING_BYTES = 48;
/** The same with a score, or in an object of its own. */
export const ENTRY_BYTES = 160;
/** What an element of a reply takes on the wire, beside its bytes. */
const FRAME_BYTES = 16;
/** A list that grows is copied to a larger one. */
const SLOT_BYTES = 12;
const ELEMENTS_PER_GROWTH_CHECK = 16 * 1024;
/** What finds a member of a large set or sorted set, at most. */
const INDEX_BYTES = 48;
/** V8 ends the process over an array of about twice this length. */
const MAX_ELEMENTS = 2 ** 26;
/** Longer strings lie outside the heap. */
const LONGEST_HEAP_STRING = 1_000_000;

export const NO_ROOM: ErrorReply = new ErrorReply('OOM the result would not fit in the memory that is left.');

/** Whether there is room for `heapBytes`, and then for the copy of a reply that the client's link makes. */
function hasRoomWithCopy(client: Client, heapBytes: number, elementCount: number, byteCount: number): boolean {
  const { decodedBytes } = client.link;
  const { memory } = client.engine;
  return decodedBytes === undefined
    ? memory.hasRoom(client, heapBytes, byteCount + elementCount * FRAME_BYTES)
    : memory.hasRoom(client, heapBytes + 2 * byteCount + elementCount * decodedBytes);
}

/** Throws unless a result fits whose elements have `byteCount` bytes in all, and each take `elementBytes` more. */
export function requireRoom(
  client: Client,
  elementCount: number,
  byteCount: number,
  elementBytes: number = STRING_BYTES,
): void {
  if (client.isTrusted) return;
  const heapBytes = byteCount + elementCount * elementBytes;
  if (elementCount > MAX_ELEMENTS || !hasRoomWithCopy(client, heapBytes, elementCount, byteCount)) throw NO_ROOM;
}

/** The bytes of this many of a value's elements, if they are of its average length. */
function bytesOfElements(source: Container, count: number): number {
  const { large, length } = source.body.sync();
  return count > 0 ? Math.ceil(((large?.account.dataBytes ?? length) * count) / Math.max(source.size, 1)) : 0;
}

/** `requireRoom` for up to `count` elements of a value, each of which comes out as new strings. */
export function requireRoomForElements(client: Client, source: Container, count: number, elementBytes?: number): void {
  const elementCount = Math.max(0, Math.min(count, source.size));
  requireRoom(client, elementCount, bytesOfElements(source, elementCount), elementBytes);
}

/**
 * `requireRoomForElements` for the range that `read` gives. It may hold the few long elements among many short ones,
 * so it is measured, in pieces, unless even the worst case is harmless.
 */
export function requireRoomForRange(
  client: Client,
  source: Container,
  from: number,
  to: number,
  read: (from: number, to: number) => Bytes[],
  elementBytes?: number,
): void {
  requireRoomForElements(client, source, to - from, elementBytes);
  const { spareHeapBytes } = client.engine.memory;
  const pieceCount = Math.ceil(spareHeapBytes / LONGEST_HEAP_STRING);
  const isHarmless = to - from <= pieceCount || bytesOfElements(source, source.size) <= spareHeapBytes;
  if (isHarmless || to - from === source.size || client.isTrusted) return;
  let byteCount = 0;
  for (let start = from; start < to; start += pieceCount) {
    for (const { length } of read(start, Math.min(to, start + pieceCount))) byteCount += length;
  }
  requireRoom(client, to - from, byteCount, elementBytes);
}

/** Adds to a result whose size is not known beforehand, for a command that writes nothing. */
export function gather(client: Client, found: Bytes[], element: Bytes): void {
  const count = found.push(element);
  if (count % ELEMENTS_PER_GROWTH_CHECK === 0) requireRoom(client, count, 0, SLOT_BYTES);
  if (!client.engine.memory.hasRoom(client, STRING_BYTES + element.length)) throw NO_ROOM;
}

/** `requireRoomToStore` for a new collection. `bound` gives the most that it can hold, from what each source has. */
export function requireRoomForCopy(
  client: Client,
  sources: readonly Container[],
  bound: (sizes: number[]) => number,
): void {
  const count = bound(sources.map(({ size }) => size));
  const byteCount = sources.reduce((sum, source) => sum + bytesOfElements(source, Math.min(count, source.size)), 0);
  requireRoomToStore(client, byteCount + count * INDEX_BYTES);
}

/** `requireRoom` for a new string. */
export function requireRoomForBytes(client: Client, byteCount: number): void {
  const heapBytes = byteCount > LONGEST_HEAP_STRING ? 0 : byteCount;
  if (!client.engine.memory.hasRoom(client, heapBytes, byteCount - heapBytes)) throw NO_ROOM;
}

/** `requireRoom` for what goes into buffers, as all data does. */
export function requireRoomToStore(client: Client, byteCount: number): void {
  if (!client.engine.memory.hasRoom(client, 0, byteCount)) throw NO_ROOM;
}

/** For what outlives the request and is not data, such as a subscription. It is refused when writes are. */
export function requireRoomToKeep(client: Client, byteCount: number): void {
  if (!client.isTrusted && !client.engine.memory.hasRoomToKeep(byteCount)) throw MEMORY_IS_SHORT;
}

/** Whether a finished reply can still be handed over. Asked before the commit, since it may hold what was deleted. */
export function hasRoomToDeliver(client: Client, reply: Reply): boolean {
  let elementCount = 0;
  let byteCount = 0;
  const measure = (part: Reply): void => {
    elementCount++;
    if (typeof part === 'string') byteCount += part.length;
    else if (Array.isArray(part)) part.forEach(measure);
    else if (part instanceof ListReply) part.items.forEach(measure);
  };
  measure(reply);
  return hasRoomWithCopy(client, 0, elementCount, byteCount);
}

/** Whether a command failed for want of real memory. `maxmemory` is another matter, with Redis's rules. */
export const isLackOfMemory = (thrown: unknown): boolean =>
  thrown === NO_ROOM ||
  thrown === MEMORY_IS_SHORT ||
  (thrown instanceof RangeError && /allocation failed|run out of pages/.test(thrown.message));
