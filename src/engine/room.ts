// One command can build far more than it was sent. These checks come first, since a full heap ends the process.
import { ErrorReply } from '../protocol/reply.js';
import type { Client } from './client.js';
import { HEAP_IS_FULL } from './memory-watch.js';

/** About what an element takes as a new object, or in a new collection. */
const ELEMENT_BYTES = 128;
/** What a stored string takes in a list that points to it, while that list grows. */
export const REFERENCE_BYTES = 24;
/** V8 ends the process over an array of about twice this length. */
const MAX_ELEMENTS = 2 ** 26;
/** Longer strings lie outside the heap. */
const LONGEST_HEAP_STRING = 1_000_000;

export const NO_ROOM: ErrorReply = new ErrorReply('OOM the result would not fit in the memory that is left.');

/** Throws if building a result of this many elements could end the process. */
export function requireRoom(client: Client, elementCount: number, elementBytes: number = ELEMENT_BYTES): void {
  if (client.isTrusted) return;
  if (elementCount > MAX_ELEMENTS || !client.engine.memory.hasRoom(client, elementCount * elementBytes)) throw NO_ROOM;
}

/** `requireRoom` for a new string or buffer. */
export function requireRoomForBytes(client: Client, byteCount: number): void {
  const heapBytes = byteCount > LONGEST_HEAP_STRING ? 0 : byteCount;
  if (!client.engine.memory.hasRoom(client, heapBytes, byteCount - heapBytes)) throw NO_ROOM;
}

/** For what outlives the request and is not data, such as a subscription. It is refused when writes are. */
export function requireRoomToKeep(client: Client, byteCount: number): void {
  if (!client.isTrusted && !client.engine.memory.hasRoomToKeep(byteCount)) throw HEAP_IS_FULL;
}
