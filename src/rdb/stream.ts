import { type ConsumerGroup, type PendingEntry, UNKNOWN_COUNT } from '../store/types/stream/group.js';
import { LARGEST_ID, minus, narrow, plus, StreamId, type WideInteger, ZERO_ID } from '../store/types/stream/id.js';
import { IdIndex } from '../store/types/stream/id-index.js';
import type { StreamNode } from '../store/types/stream/node.js';
import { DEFAULT_WINDOW, isSameWindow, LARGEST_WINDOW, type Producers } from '../store/types/stream/producers.js';
import { StreamValue } from '../store/types/stream/stream.js';
import { type Bytes, bytesFromArray } from '../support/bytes.js';
import { type Int64, parseInt64 } from '../support/integers.js';
import { malformed, TYPE, VERSION } from './format.js';
import { decodeListpack, encodeListpack } from './listpack.js';
import type { RdbReader } from './reader.js';
import type { RdbWriter } from './writer.js';

const ID_BYTES = 16;
// The flags of an entry.
const IS_DELETED = 1;
const SHARES_NAMES = 2;
/** An entry starts with its flags and the two halves of its id. */
const ENTRY_HEADER_ITEMS = 3;

/** Each adds to the one before it. */
export const STREAM_TYPES: readonly number[] = [TYPE.stream1, TYPE.stream2, TYPE.stream3, TYPE.stream4, TYPE.stream5];

export function streamTypeOf(version: number): number {
  if (version === VERSION.releasedEntries) return TYPE.stream5;
  if (version === VERSION.producers) return TYPE.stream4;
  return version === VERSION.base ? TYPE.stream2 : TYPE.stream3;
}

// The format stores 64 bits, and reads them as signed or unsigned by their use.
const asSigned = (value: WideInteger): Int64 => (typeof value === 'number' ? value : narrow(BigInt.asIntN(64, value)));
const asUnsigned = (value: WideInteger): WideInteger =>
  typeof value === 'number' && value >= 0 ? value : narrow(BigInt.asUintN(64, BigInt(value)));

function check(isSound: boolean, what: string): asserts isSound {
  if (!isSound) throw malformed(`a stream has ${what}`);
}

function packId({ ms, sequence }: StreamId): Bytes {
  const packed = Buffer.allocUnsafe(ID_BYTES);
  packed.writeBigUInt64BE(BigInt(sequence), packed.writeBigUInt64BE(BigInt(ms)));
  return bytesFromArray(packed);
}

function unpackId(packed: Buffer): StreamId {
  check(packed.length === ID_BYTES, 'an id of the wrong length');
  return new StreamId(narrow(packed.readBigUInt64BE(0)), narrow(packed.readBigUInt64BE(8)));
}

function writeId(writer: RdbWriter, { ms, sequence }: StreamId): void {
  writer.length(ms);
  writer.length(sequence);
}

const readId = (reader: RdbReader): StreamId => new StreamId(narrow(reader.uint64()), narrow(reader.uint64()));

function packNode(node: StreamNode): Buffer {
  const { id: base, names, chunk, liveCount } = node;
  const items: (Bytes | Int64)[] = [liveCount, chunk.count - liveCount, names.length];
  for (const name of names) items.push(name);
  items.push(0);
  for (const cursor = node.cursor(); cursor.next(); ) {
    const start = items.length;
    const { id } = cursor;
    const fields = cursor.isDeleted ? undefined : cursor.fields;
    const sharesNames = fields !== undefined && node.hasNamesOf(fields);
    const flags = fields === undefined ? IS_DELETED : sharesNames ? SHARES_NAMES : 0;
    items.push(flags, asSigned(minus(id.ms, base.ms)), asSigned(minus(id.sequence, base.sequence)));
    // A deleted entry holds its place in the node, with one empty field.
    const stored = fields ?? ['', ''];
    if (!sharesNames) items.push(stored.length / 2);
    for (let at = 0; at < stored.length; at++) if (!sharesNames || at % 2 === 1) items.push(stored[at]);
    items.push(items.length - start);
  }
  return encodeListpack(items);
}

function writeGroup(writer: RdbWriter, group: ConsumerGroup, type: number): void {
  writer.string(group.name);
  writeId(writer, group.lastDeliveredId);
  writer.length(asUnsigned(group.entriesRead));
  writer.length(group.pending.size);
  for (const { id, deliveredAtMs, deliveryCount } of group.pending.range()) {
    writer.raw(packId(id));
    writer.timeMs(deliveredAtMs);
    writer.length(asUnsigned(deliveryCount));
  }
  writer.length(group.consumerCount);
  for (const { name, seenAtMs, activeAtMs, pending } of group.consumers()) {
    writer.string(name);
    writer.timeMs(seenAtMs);
    if (type >= TYPE.stream3) writer.timeMs(activeAtMs);
    writer.length(pending.size);
    for (const { id } of pending.range()) writer.raw(packId(id));
  }
  if (type < TYPE.stream5) return;
  writer.length(group.releasedCount);
  for (const { id } of group.released()) writer.raw(packId(id));
}

function writeProducers(writer: RdbWriter, producers: Producers | undefined): void {
  const { seconds, size } = producers?.window ?? DEFAULT_WINDOW;
  writer.length(seconds);
  writer.length(size);
  writer.length(producers?.size ?? 0);
  for (const { name, byAge } of producers?.all() ?? []) {
    writer.string(name);
    writer.length(byAge.size);
    for (const { messageId, entryId } of byAge) {
      writer.string(messageId);
      writeId(writer, entryId);
    }
  }
  writer.length(producers?.addedCount ?? 0);
  writer.length(producers?.duplicateCount ?? 0);
}

/** Each form has the number of nodes, the nodes, and then the rest. */
export function writeStreamNode(writer: RdbWriter, node: StreamNode): void {
  writer.string(packId(node.id));
  const packed = packNode(node);
  writer.length(packed.length);
  writer.copy(packed);
}

export function writeStreamRest(writer: RdbWriter, stream: StreamValue, type: number): void {
  writer.length(stream.size);
  for (const id of [stream.lastId, stream.firstId, stream.maxDeletedId]) writeId(writer, id);
  writer.length(stream.entriesAdded);
  writer.length(stream.groupCount);
  for (const group of stream.groups()) writeGroup(writer, group, type);
  if (type >= TYPE.stream4) writeProducers(writer, stream.producers);
}

/** The items of a node's listpack, in order. */
class NodeItems {
  private at = 0;

  constructor(private readonly items: Bytes[]) {}

  get remaining(): number {
    return this.items.length - this.at;
  }

  take(count: number): Bytes[] {
    check(count >= 0 && count <= this.remaining, 'a node that ends early');
    this.at += count;
    return this.items.slice(this.at - count, this.at);
  }

  integer(): Int64 {
    const value = this.remaining > 0 ? parseInt64(this.items[this.at++]) : undefined;
    check(value !== undefined, 'a node that lacks a number');
    return value;
  }

  count(): number {
    return Number(this.integer());
  }
}

function readFields(items: NodeItems, sharedNames: Bytes[] | undefined): Bytes[] {
  if (sharedNames === undefined) return items.take(items.count() * 2);
  const values = items.take(sharedNames.length);
  const fields = new Array<Bytes>(values.length * 2);
  for (let at = 0; at < values.length; at++) {
    fields[at * 2] = sharedNames[at];
    fields[at * 2 + 1] = values[at];
  }
  return fields;
}

function readNode(reader: RdbReader, stream: StreamValue): void {
  const base = unpackId(reader.blob());
  const items = new NodeItems(decodeListpack(reader.blob()));
  // The counts of live and of deleted entries, which follow from the entries.
  items.take(2);
  const names = items.take(items.count());
  check(items.count() === 0 && items.remaining > 0, 'a node with no entries');
  let startsNode = true;
  while (items.remaining > 0) {
    const flags = items.count();
    const ms = asUnsigned(plus(base.ms, items.integer()));
    const id = new StreamId(ms, asUnsigned(plus(base.sequence, items.integer())));
    const fields = readFields(items, flags & SHARES_NAMES ? names : undefined);
    const fieldItems = flags & SHARES_NAMES ? names.length : fields.length + 1;
    check(fields.length > 0 && items.count() === ENTRY_HEADER_ITEMS + fieldItems, 'an entry of a false length');
    // After XSETID, an id can be below those of deleted entries before it, whose places `append` then drops.
    const isInOrder = stream.lastId.isBefore(id);
    if (!isInOrder) {
      check(!id.isZero && stream.range(id, LARGEST_ID, 1).length === 0, 'entries out of order');
      if (flags & IS_DELETED) continue;
    }
    stream.append(id, fields, startsNode);
    startsNode = false;
    if (flags & IS_DELETED) stream.delete(id, true);
  }
}

/** The first format has no count of entries read. It is known only at either end of the stream. */
function estimateEntriesRead(stream: StreamValue, lastDeliveredId: StreamId): number {
  if (stream.size === 0 || lastDeliveredId.isBefore(stream.firstId)) return 0;
  if (lastDeliveredId.equals(stream.lastId)) return stream.size;
  return lastDeliveredId.equals(stream.firstId) ? 1 : UNKNOWN_COUNT;
}

function readGroup(reader: RdbReader, stream: StreamValue, type: number): void {
  const name = reader.string();
  const lastId = readId(reader);
  const entriesRead = type === TYPE.stream1 ? estimateEntriesRead(stream, lastId) : asSigned(reader.uint64());
  check(stream.group(name) === undefined, 'a duplicate group');
  const group = stream.createGroup(name, lastId, entriesRead);
  const unclaimed = new IdIndex<Omit<PendingEntry, 'consumer'>>();
  for (let left = reader.count(); left > 0; left--) {
    const id = unpackId(reader.raw(ID_BYTES));
    const delivery = {
      id,
      deliveredAtMs: Number(reader.timeMs()),
      deliveryCount: narrow(reader.uint64()),
      turn: group.nextTurn(),
    };
    check(unclaimed.put(delivery) === undefined, 'a duplicate pending entry');
  }
  for (let consumersLeft = reader.count(); consumersLeft > 0; consumersLeft--) {
    const consumerName = reader.string();
    check(group.consumer(consumerName) === undefined, 'a duplicate consumer');
    const seenAtMs = Number(reader.timeMs());
    const consumer = group.createConsumer(
      consumerName,
      seenAtMs,
      type >= TYPE.stream3 ? Number(reader.timeMs()) : seenAtMs,
    );
    for (let left = reader.count(); left > 0; left--) {
      const delivery = unclaimed.delete(unpackId(reader.raw(ID_BYTES)));
      check(delivery !== undefined, "a consumer with an entry that is not pending, or is another's");
      const { id, deliveredAtMs, deliveryCount, turn } = delivery;
      group.putPending({ id, consumer, deliveredAtMs, deliveryCount, turn });
    }
  }
  for (let left = type >= TYPE.stream5 ? reader.count() : 0; left > 0; left--) {
    const delivery = unclaimed.delete(unpackId(reader.raw(ID_BYTES)));
    check(delivery !== undefined, 'a released entry that is not pending, or has a consumer');
    const { id, deliveredAtMs, deliveryCount } = delivery;
    group.putPending({ id, consumer: undefined, deliveredAtMs, deliveryCount, turn: group.nextTurn() });
  }
  check(unclaimed.size === 0, 'a pending entry with no consumer');
}

function readProducers(reader: RdbReader, stream: StreamValue): void {
  const window = { seconds: reader.length(), size: reader.length() };
  const isInRange = (name: 'seconds' | 'size'): boolean => window[name] >= 1 && window[name] <= LARGEST_WINDOW[name];
  check(isInRange('seconds') && isInRange('size'), 'a window for repeated messages that is out of range');
  if (!isSameWindow(window, DEFAULT_WINDOW)) stream.openProducers().configure(window);
  for (let producersLeft = reader.count(); producersLeft > 0; producersLeft--) {
    const name = reader.string();
    for (let left = reader.count(); left > 0; left--)
      stream.openProducers().remember(name, reader.string(), readId(reader));
  }
  const [addedCount, duplicateCount] = [narrow(reader.uint64()), narrow(reader.uint64())];
  if (addedCount > 0 || duplicateCount > 0) stream.openProducers().setCounts(addedCount, duplicateCount);
}

export function readStream(reader: RdbReader, type: number): StreamValue {
  const stream = new StreamValue();
  for (let left = reader.count(); left > 0; left--) readNode(reader, stream);
  // The stored length. Redis never checks it against the entries, and some of its releases let it drift.
  reader.length();
  const lastId = readId(reader);
  if (type === TYPE.stream1) stream.setCounters(lastId, stream.size, ZERO_ID);
  else {
    // The first id, which follows from the entries.
    readId(reader);
    const maxDeletedId = readId(reader);
    stream.setCounters(lastId, narrow(reader.uint64()), maxDeletedId);
  }
  const newest = stream.reverseRange(ZERO_ID, LARGEST_ID, 1).at(0);
  check(newest === undefined || !lastId.isBefore(newest.id), 'an entry after its last id');
  for (let left = reader.count(); left > 0; left--) readGroup(reader, stream, type);
  if (type >= TYPE.stream4) readProducers(reader, stream);
  return stream;
}
