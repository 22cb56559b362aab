import type { Bytes } from '../../../support/bytes.js';
import { Dict } from '../../dict.js';
import type { Account } from '../../memory/account.js';
import type { StreamId, WideInteger } from './id.js';
import { IdIndex } from './id-index.js';

const GROUP_BYTES = 320;
const CONSUMER_BYTES = 160;
const PENDING_BYTES = 96;

/** The count of entries read, when it cannot be known. */
export const UNKNOWN_COUNT = -1;

export type ReadonlyIndex<Item extends { id: StreamId }> = Omit<IdIndex<Item>, 'put' | 'delete'>;

/** An entry that was delivered and is not yet acknowledged. */
export interface PendingEntry {
  readonly id: StreamId;
  readonly consumer: Consumer;
  readonly deliveredAtMs: number;
  readonly deliveryCount: WideInteger;
}

/** Only its group changes it. */
export class Consumer {
  readonly pending = new IdIndex<PendingEntry>();

  constructor(
    readonly name: Bytes,
    public seenAtMs: number,
  ) {}
}

/** The values of a Dict in the order of their names, as Redis lists groups and consumers. */
export function inNameOrder<Named extends { name: Bytes }>(dict: Dict<Named>): Named[] {
  const values = Array.from({ length: dict.size }, (_, position) => dict.valueAt(position));
  return values.sort((left, right) => (left.name < right.name ? -1 : 1));
}

/** A consumer group. Like its stream, it changes only through methods that record their inverse. */
export class ConsumerGroup {
  /** Groups are objects on the heap, so this part of the stream's memory is an estimate. */
  bytes: number;
  private readonly pendingById = new IdIndex<PendingEntry>();
  private readonly consumersByName = new Dict<Consumer>();

  constructor(
    private readonly account: Account,
    readonly name: Bytes,
    /** Change these two with `setPosition`. */
    public lastDeliveredId: StreamId,
    public entriesRead: WideInteger,
  ) {
    this.bytes = GROUP_BYTES + name.length;
  }

  get pending(): ReadonlyIndex<PendingEntry> {
    return this.pendingById;
  }

  get consumerCount(): number {
    return this.consumersByName.size;
  }

  consumers(): Consumer[] {
    return inNameOrder(this.consumersByName);
  }

  consumer(name: Bytes): Consumer | undefined {
    return this.consumersByName.get(name);
  }

  setPosition(lastDeliveredId: StreamId, entriesRead: WideInteger): void {
    this.account.undo?.record(this, this.setPosition, this.lastDeliveredId, this.entriesRead);
    this.lastDeliveredId = lastDeliveredId;
    this.entriesRead = entriesRead;
  }

  /** The name must be new. */
  createConsumer(name: Bytes, seenAtMs: number): Consumer {
    const consumer = new Consumer(name, seenAtMs);
    this.insertConsumer(consumer);
    return consumer;
  }

  /** Its pending entries go with it. */
  deleteConsumer(consumer: Consumer): void {
    for (const { id } of consumer.pending.range()) this.deletePending(id);
    this.consumersByName.removeAt(this.consumersByName.find(consumer.name));
    this.account.undo?.record(this, this.insertConsumer, consumer);
    this.grow(-CONSUMER_BYTES - consumer.name.length);
  }

  setSeenAt(consumer: Consumer, atMs: number): void {
    this.account.undo?.record(this, this.setSeenAt, consumer, consumer.seenAtMs);
    consumer.seenAtMs = atMs;
  }

  /** Replaces any pending entry with the same id, whoever held it. */
  putPending(entry: PendingEntry): void {
    const old = this.pendingById.put(entry);
    if (old !== undefined && old.consumer !== entry.consumer) old.consumer.pending.delete(entry.id);
    entry.consumer.pending.put(entry);
    if (old !== undefined) this.account.undo?.record(this, this.putPending, old);
    else {
      this.account.undo?.record(this, this.deletePending, entry.id);
      this.grow(PENDING_BYTES);
    }
  }

  deletePending(id: StreamId): boolean {
    const old = this.pendingById.delete(id);
    if (old === undefined) return false;
    old.consumer.pending.delete(id);
    this.account.undo?.record(this, this.putPending, old);
    this.grow(-PENDING_BYTES);
    return true;
  }

  /** Gives an empty group the same consumers and pending entries. */
  copyInto(copy: ConsumerGroup): void {
    for (const { name, seenAtMs, pending } of this.consumers()) {
      const consumer = copy.createConsumer(name, seenAtMs);
      for (const entry of pending.range()) copy.putPending({ ...entry, consumer });
    }
  }

  private insertConsumer(consumer: Consumer): void {
    this.consumersByName.append(consumer.name, consumer);
    this.account.undo?.record(this, this.deleteConsumer, consumer);
    this.grow(CONSUMER_BYTES + consumer.name.length);
  }

  private grow(byteCount: number): void {
    this.bytes += byteCount;
    this.account.addIndex(byteCount);
  }
}
