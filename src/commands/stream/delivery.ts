// What reading and claiming have in common: a group's progress, its consumers, and how both are logged.
// A group's changes trip no watch. They depend on the time, so commands that state their result are logged.
import type { Client } from '../../engine/client.js';
import { type Consumer, type ConsumerGroup, type PendingEntry, UNKNOWN_COUNT } from '../../store/types/stream/group.js';
import { countUp, minus, type StreamId, type WideInteger } from '../../store/types/stream/id.js';
import type { StreamValue } from '../../store/types/stream/stream.js';
import type { Bytes } from '../../support/bytes.js';
import { isLogging } from '../kit/family.js';
import type { GroupAt } from './shared.js';

/** Whether XDEL may have left a gap at this id or after it. */
function hasGapsFrom(stream: StreamValue, id: StreamId): boolean {
  const { maxDeletedId } = stream;
  if (stream.size === 0 || maxDeletedId.isZero || maxDeletedId.isBefore(id)) return false;
  return !maxDeletedId.isBefore(stream.firstId);
}

/** How many entries were ever added up to this id. That is known only at the two ends of the stream. */
function countUpTo(stream: StreamValue, id: StreamId): WideInteger {
  const { entriesAdded, lastId, firstId } = stream;
  if (entriesAdded === 0 || id.equals(lastId)) return entriesAdded;
  if (lastId.isBefore(id)) return UNKNOWN_COUNT;
  if (stream.size === 0) return entriesAdded;
  if (firstId.isBefore(id) || hasGapsFrom(stream, firstId)) return UNKNOWN_COUNT;
  return minus(entriesAdded, id.equals(firstId) ? stream.size - 1 : stream.size);
}

/** The entries that the group has yet to read, or null if that cannot be known. */
export function lagOf(stream: StreamValue, { entriesRead, lastDeliveredId }: ConsumerGroup): WideInteger | null {
  if (stream.entriesAdded === 0) return 0;
  const isExact = entriesRead !== UNKNOWN_COUNT && !hasGapsFrom(stream, lastDeliveredId);
  const read = isExact ? entriesRead : countUpTo(stream, lastDeliveredId);
  return read === UNKNOWN_COUNT ? null : minus(stream.entriesAdded, read);
}

/** Moves the group on to `id`, the next entry that it had not read. */
export function advanceGroup({ stream, group }: GroupAt, id: StreamId): void {
  const isExact = group.entriesRead !== UNKNOWN_COUNT && !hasGapsFrom(stream, id);
  group.setPosition(id, isExact ? countUp(group.entriesRead) : countUpTo(stream, id));
}

export function createConsumer(client: Client, { key, group }: GroupAt, name: Bytes): Consumer {
  client.wrote(1);
  client.announce(key, 'stream', 'xgroup-createconsumer');
  return group.createConsumer(name, client.nowMs);
}

/** The consumer of this name, new if need be, and marked as seen now. */
export function meetConsumer(client: Client, at: GroupAt, name: Bytes): Consumer {
  const consumer = at.group.consumer(name);
  if (consumer === undefined) return createConsumer(client, at, name);
  at.group.setSeenAt(consumer, client.nowMs);
  return consumer;
}

/** Logs a pending entry as it is now. Where the entry is gone from the stream, the same command drops it. */
export function logPending(client: Client, { key, group }: GroupAt, owner: Bytes, pending: PendingEntry): void {
  if (!isLogging(client)) return;
  const claim = ['XCLAIM', key, group.name, owner, '0', pending.id.toString()];
  claim.push('TIME', `${pending.deliveredAtMs}`, 'RETRYCOUNT', `${pending.deliveryCount}`);
  claim.push('FORCE', 'JUSTID', 'LASTID', group.lastDeliveredId.toString());
  client.propagate(claim);
}

export function logPosition(client: Client, { key, group }: GroupAt): void {
  const { name, lastDeliveredId, entriesRead } = group;
  client.propagate(['XGROUP', 'SETID', key, name, lastDeliveredId.toString(), 'ENTRIESREAD', `${entriesRead}`]);
}

export function deliver(client: Client, at: GroupAt, pending: PendingEntry): void {
  at.group.putPending(pending);
  logPending(client, at, pending.consumer.name, pending);
}
