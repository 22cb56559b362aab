import type { Client } from '../../engine/client.js';
import { requireRoomToStore } from '../../engine/room.js';
import { KEEP_EXPIRY } from '../../store/database.js';
import { type AnyString, bytesOfString, StringValue } from '../../store/types/string/string.js';
import { type Bytes, MAX_BYTES_LENGTH } from '../../support/bytes.js';
import { int64Arg } from './arguments.js';

/** The key's string in the form that changes in place, up to `end`. Only the first such change copies it. */
export function editable(client: Client, key: Bytes, value: AnyString, end = 0): StringValue {
  const capacity = typeof value === 'object' ? (value.body.sync().large?.account.bufferBytes ?? 0) : 0;
  // A string that outgrows its buffer is copied to a new one.
  if (end > capacity) requireRoomToStore(client, end);
  if (typeof value === 'object') return value;
  const copy = StringValue.from(bytesOfString(value));
  client.db.set(key, copy, KEEP_EXPIRY);
  return copy;
}

/** A log or a primary may hold strings from before the limit was lowered. */
export const longestString = (client: Client): number =>
  Math.min(MAX_BYTES_LENGTH, client.isTrusted ? MAX_BYTES_LENGTH : client.engine.settings['proto-max-bulk-len']);

/** Reads two inclusive positions that may count from the end. They may also be the wrong way round. */
export function spanArgs(startArg: Bytes, endArg: Bytes): { start: number; end: number; isBackwards: boolean } {
  const start = int64Arg(startArg);
  const end = int64Arg(endArg);
  return { start: Number(start), end: Number(end), isBackwards: start < 0 && end < 0 && start > end };
}

/** Unlike in a list, a position before the start of a string means its first unit, even as the end of a range. */
export const fromStart = (position: number, length: number): number =>
  position < 0 ? Math.max(0, position + length) : position;
