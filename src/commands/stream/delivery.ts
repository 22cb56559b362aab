// What reading and claiming have in common: a group's consumers and pending entries, and how they are logged.
// A group's changes trip no watch. They depend on the time, so commands that state their result are logged.
import type { Client } from '../../engine/client.js';
import type { Consumer, PendingEntry } from '../../store/types/stream/group.js';
import type { StreamId, WideInteger } from '../../store/types/stream/id.js';
import type { Bytes } from '../../support/bytes.js';
import { isLogging } from '../kit/family.js';
import type { GroupAt } from './shared.js';

export function createConsumer(client: Client, { key, group }: GroupAt, name: Bytes): Consumer {
  client.wrote(1);
  client.announce(key, 'stream', 'xgroup-createconsumer');
  return group.createConsumer(name, client.nowMs);
}

/** The consumer of this name, new if need be, and marked as seen now. */
export function meetConsumer(client: Client, at: GroupAt, name: Bytes): Consumer {
  const consumer = at.group.consumer(name);
  if (consumer === undefined) return createConsumer(client, at, name);
  at.group.setTimes(consumer, client.nowMs, consumer.activeAtMs);
  return consumer;
}

/** A logged delivery creates its consumer. One that got nothing has to be logged by itself. */
export function logConsumer(client: Client, { key, group }: GroupAt, name: Bytes): void {
  client.propagate(['XGROUP', 'CREATECONSUMER', key, group.name, name]);
}

export function logAcknowledged(client: Client, { key, group }: GroupAt, ids: readonly StreamId[]): void {
  if (ids.length > 0 && isLogging(client)) client.propagate(['XACK', key, group.name, ...ids.map(String)]);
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

export interface Delivery {
  readonly id: StreamId;
  readonly consumer: Consumer;
  readonly deliveredAtMs: number;
  readonly deliveryCount: WideInteger;
}

export function deliver(client: Client, at: GroupAt, { id, consumer, deliveredAtMs, deliveryCount }: Delivery): void {
  const pending = { id, consumer, deliveredAtMs, deliveryCount, turn: at.group.nextTurn() };
  at.group.putPending(pending);
  logPending(client, at, consumer.name, pending);
}

export function markActive({ nowMs }: Client, { group }: GroupAt, consumer: Consumer): void {
  if (consumer.activeAtMs !== nowMs) group.setTimes(consumer, consumer.seenAtMs, nowMs);
}
