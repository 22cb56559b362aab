import type { Client } from '../../engine/client.js';
import { ErrorReply } from '../../protocol/reply.js';

/** About what an element takes in a reply, or in a new sorted set. */
const ELEMENT_BYTES = 128;
/** Fewer cannot matter, and are not worth a look at the heap. */
const FEWEST_CHECKED_ELEMENTS = 4096;

const NO_ROOM = new ErrorReply('OOM the result would not fit in the memory that is left.');

/** Throws if building a result of this many elements could end the process. */
export function requireRoom(client: Client, elementCount: number): void {
  if (elementCount < FEWEST_CHECKED_ELEMENTS || client.isTrusted) return;
  if (client.engine.memory.isMemoryLow(elementCount * ELEMENT_BYTES)) throw NO_ROOM;
}
