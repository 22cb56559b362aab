import type { Bytes } from '../../../support/bytes.js';
import { Dict } from '../../dict.js';
import type { Account } from '../../memory/account.js';
import { StreamId, type WideInteger } from './id.js';
import { IdIndex } from './id-index.js';

const GROUP_BYTES = 320;
const CONSUMER_BYTES = 160;
const PENDING_BYTES = 96;

/** The count of entries read, when it cannot be known. */
export const UNKNOWN_COUNT = -1;

/** The active time of a consumer that has never got an entry. */
export const NEVER_ACTIVE = -1;

export type ReadonlyIndex<Item extends { id: StreamId }> = Omit<IdIndex<Item>, 'put' | 'delete'>;

/** An entry that was delivered and is not yet acknowledged. */
export interface PendingEntry {
  readonly id: StreamId;
  /** Undefined once XNACK has released it. */
  readonly consumer: Consumer | undefined;
  readonly deliveredAtMs: number;
  readonly deliveryCount: WideInteger;
  /** From `ConsumerGroup.nextTurn`. It orders the entries that were delivered at the same time. */
  readonly turn: number;
}

/** Released entries come first, and then those that were delivered earliest. */
const ageOf = ({ consumer, deliveredAtMs, turn }: PendingEntry): StreamId =>
  new StreamId(consumer === undefined ? -1 : deliveredAtMs, turn);

/** Only its group changes it. */
export class Consumer {
  readonly pending = new IdIndex<PendingEntry>();

  constructor(
    readonly name: Bytes,
    public seenAtMs: number,
    /** When it last got an entry. */
    public activeAtMs: number,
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
  releasedCount = 0;
  private turnCount = 0;
  /** Built when it is first asked for, since few groups need it. */
  private pendingByAge: IdIndex<{ id: StreamId; entry: PendingEntry }> | undefined = undefined;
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

  nextTurn(): number {
    return this.turnCount++;
  }

  /** The pending entries, with the longest idle first. The group must not change meanwhile. */
  *longestIdle(): Generator<PendingEntry> {
    if (this.pendingByAge === undefined) {
      this.pendingByAge = new IdIndex();
      for (const entry of this.pendingById.range()) this.pendingByAge.put({ id: ageOf(entry), entry });
    }
    for (const { entry } of this.pendingByAge) yield entry;
  }

  /** In the order of their release. */
  released(): PendingEntry[] {
    return this.pendingById
      .range(undefined, undefined, this.releasedCount, ({ consumer }) => consumer === undefined)
      .sort((left, right) => left.turn - right.turn);
  }

  setPosition(lastDeliveredId: StreamId, entriesRead: WideInteger): void {
    this.account.undo?.record(this, this.setPosition, this.lastDeliveredId, this.entriesRead);
    this.lastDeliveredId = lastDeliveredId;
    this.entriesRead = entriesRead;
  }

  /** The name must be new. */
  createConsumer(name: Bytes, seenAtMs: number, activeAtMs: number = NEVER_ACTIVE): Consumer {
    const consumer = new Consumer(name, seenAtMs, activeAtMs);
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

  setTimes(consumer: Consumer, seenAtMs: number, activeAtMs: number): void {
    this.account.undo?.record(this, this.setTimes, consumer, consumer.seenAtMs, consumer.activeAtMs);
    consumer.seenAtMs = seenAtMs;
    consumer.activeAtMs = activeAtMs;
  }

  /** Replaces any pending entry with the same id, whoever held it. */
  putPending(entry: PendingEntry): void {
    const old = this.pendingById.put(entry);
    if (old !== undefined) this.unlist(old);
    if (entry.consumer === undefined) this.countReleased(1);
    else entry.consumer.pending.put(entry);
    this.pendingByAge?.put({ id: ageOf(entry), entry });
    if (old !== undefined) this.account.undo?.record(this, this.putPending, old);
    else {
      this.account.undo?.record(this, this.deletePending, entry.id);
      this.grow(PENDING_BYTES);
    }
  }

  deletePending(id: StreamId): boolean {
    const old = this.pendingById.delete(id);
    if (old === undefined) return false;
    this.unlist(old);
    this.account.undo?.record(this, this.putPending, old);
    this.grow(-PENDING_BYTES);
    return true;
  }

  /** Gives an empty group the same consumers and pending entries. */
  copyInto(copy: ConsumerGroup): void {
    for (const { name, seenAtMs, activeAtMs, pending } of this.consumers()) {
      const consumer = copy.createConsumer(name, seenAtMs, activeAtMs);
      for (const entry of pending.range()) copy.putPending({ ...entry, consumer });
    }
    for (const entry of this.released()) copy.putPending(entry);
    copy.turnCount = this.turnCount;
  }

  private unlist(entry: PendingEntry): void {
    if (entry.consumer === undefined) this.countReleased(-1);
    else entry.consumer.pending.delete(entry.id);
    this.pendingByAge?.delete(ageOf(entry));
  }

  private countReleased(count: number): void {
    this.releasedCount += count;
    this.account.tally('releasedEntries', count);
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
