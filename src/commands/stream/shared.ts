import type { Client } from '../../engine/client.js';
import { heapBytesOf } from '../../engine/effects.js';
import { excerpt } from '../../engine/errors.js';
import { ENTRY_BYTES, requireRoom } from '../../engine/room.js';
import { ErrorReply, error, type Reply } from '../../protocol/reply.js';
import type { ConsumerGroup } from '../../store/types/stream/group.js';
import { LARGEST_ID, narrow, StreamId, UINT64_MAX, type WideInteger, ZERO_ID } from '../../store/types/stream/id.js';
import type { StreamEntry } from '../../store/types/stream/node.js';
import { StreamValue } from '../../store/types/stream/stream.js';
import type { Value } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import { parseInt64 } from '../../support/integers.js';
import { asKind, read } from '../kit/lookup.js';

const INVALID_ID: ErrorReply = error('Invalid stream ID specified as stream command argument');

const LONGEST_ID = 127;
const LOOSE_INTEGER = /^[ \t-\r]*([+-]?\d+)$/;

/** Half of an id. Beyond plain digits, Redis takes what C's `strtoull` does, such as ` +007`. */
function parseHalf(text: Bytes): WideInteger | undefined {
  const plain = parseInt64(text);
  if (plain !== undefined) return plain < 0 ? undefined : plain;
  const digits = LOOSE_INTEGER.exec(text)?.[1];
  if (digits === undefined) return undefined;
  const value = BigInt(digits);
  return value > UINT64_MAX || value < -UINT64_MAX ? undefined : narrow(BigInt.asUintN(64, value));
}

/** Reads `ms-sequence`, or `ms` alone. */
export function parseId(text: Bytes, missingSequence: WideInteger = 0): StreamId | undefined {
  if (text.length > LONGEST_ID) return undefined;
  const dash = text.indexOf('-');
  const ms = parseHalf(dash < 0 ? text : text.slice(0, dash));
  const sequence = dash < 0 ? missingSequence : parseHalf(text.slice(dash + 1));
  return ms === undefined || sequence === undefined ? undefined : new StreamId(ms, sequence);
}

export function idArg(arg: Bytes, missingSequence?: WideInteger): StreamId {
  const id = parseId(arg, missingSequence);
  if (id === undefined) throw INVALID_ID;
  return id;
}

/** An id, or `-` or `+` for the smallest and largest. */
export function idOrEdgeArg(arg: Bytes, missingSequence?: WideInteger): StreamId {
  if (arg === '-') return ZERO_ID;
  return arg === '+' ? LARGEST_ID : idArg(arg, missingSequence);
}

/** The first id of an interval, which leaves out an id that follows `(`. */
export function startArg(arg: Bytes): StreamId {
  const id = arg[0] === '(' ? idArg(arg.slice(1)).next() : idOrEdgeArg(arg);
  if (id === undefined) throw error('invalid start ID for the interval');
  return id;
}

export function endArg(arg: Bytes): StreamId {
  const id = arg[0] === '(' ? idArg(arg.slice(1), UINT64_MAX).previous() : idOrEdgeArg(arg, UINT64_MAX);
  if (id === undefined) throw error('invalid end ID for the interval');
  return id;
}

const ENTRIES_PER_REPLY_CHECK = 4096;

export const entryReply = ({ id, fields }: StreamEntry): Reply => [id.toString(), fields];

/** For a stream's `range`: asks for the memory of each entry as it is read. */
export function admitEntry(client: Client): (entry: StreamEntry) => void {
  let count = 0;
  return ({ fields }) => {
    requireRoom(client, fields.length + 1, heapBytesOf(fields));
    // The reply is then built from all of them.
    if (++count % ENTRIES_PER_REPLY_CHECK === 0) requireRoom(client, count, 0, ENTRY_BYTES);
  };
}

/** A name as Redis shows it in an error. */
export const quoted = (name: Bytes): Bytes => `'${excerpt(name, name.length)}'`;

/** A group, with the stream and key that it belongs to. */
export interface GroupAt {
  readonly key: Bytes;
  readonly stream: StreamValue;
  readonly group: ConsumerGroup;
}

/** Throws NOGROUP, with `context` at its end, if the key or the group is missing. */
export function groupIn(value: Value | undefined, key: Bytes, name: Bytes, context = ''): GroupAt {
  const stream = asKind(value, StreamValue);
  const group = stream?.group(name);
  if (stream !== undefined && group !== undefined) return { key, stream, group };
  throw new ErrorReply(`NOGROUP No such key ${quoted(key)} or consumer group ${quoted(name)}${context}`);
}

export const requireGroup = (client: Client, key: Bytes, name: Bytes, context?: string): GroupAt =>
  groupIn(read(client, key), key, name, context);

/** `requireGroup` for XGROUP and XINFO, which already have the stream, and word the error differently. */
export function requireGroupOf(stream: StreamValue, key: Bytes, name: Bytes): ConsumerGroup {
  const group = stream.group(name);
  if (group !== undefined) return group;
  throw new ErrorReply(`NOGROUP No such consumer group ${quoted(name)} for key name ${quoted(key)}`);
}
