import type { Bytes } from '../../../support/bytes.js';
import { Dict } from '../../dict.js';
import { Account } from '../../memory/account.js';
import type { Body, Large } from '../../memory/body.js';
import { Chunk } from '../../memory/chunk.js';
import type { Pin } from '../../memory/page.js';
import type { Container } from '../../value.js';
import type { EntryCursor } from './entries.js';
import { ConsumerGroup, inNameOrder, type ReadonlyIndex } from './group.js';
import { countUp, LARGEST_ID, type StreamId, type WideInteger, ZERO_ID } from './id.js';
import { IdIndex } from './id-index.js';
import { type StreamEntry, StreamNode } from './node.js';
import { Producers } from './producers.js';

const USUAL_NODE_BYTES = 4096;
/** The spare room that a full node may keep. */
const SEALED_SPARE_SHARE = 1 / 8;

const entryAt = ({ id, fields }: EntryCursor): StreamEntry => ({ id, fields });

/** A log of entries with rising ids, and the consumer groups that read it. It may be empty, and is never packed. */
export class StreamValue implements Container, Large {
  readonly account = new Account();
  body: Body = Chunk.around(this);
  /** Change these three with `setCounters`. */
  lastId: StreamId = ZERO_ID;
  entriesAdded: WideInteger = 0;
  maxDeletedId: StreamId = ZERO_ID;
  /** Absent until `openProducers`, so that most streams fit the older file formats. */
  producers: Producers | undefined = undefined;
  private length = 0;
  private readonly nodesById = new IdIndex<StreamNode>();
  private readonly groupsByName = new Dict<ConsumerGroup>();

  static open(body: Body): StreamValue {
    const stream = body.large as StreamValue;
    stream.body = body;
    return stream;
  }

  get type(): 'stream' {
    return 'stream';
  }

  get size(): number {
    return this.length;
  }

  get encoding(): string {
    return 'stream';
  }

  get nodes(): ReadonlyIndex<StreamNode> {
    return this.nodesById;
  }

  get firstEntry(): StreamEntry | undefined {
    return this.range(ZERO_ID, LARGEST_ID, 1).at(0);
  }

  get lastEntry(): StreamEntry | undefined {
    return this.reverseRange(ZERO_ID, LARGEST_ID, 1).at(0);
  }

  /** 0-0 if there are no entries. */
  get firstId(): StreamId {
    for (let node = this.nodesById.first; node !== undefined; node = this.nodeAfter(node)) {
      for (const cursor = node.cursor(); cursor.next(); ) if (!cursor.isDeleted) return cursor.id;
    }
    return ZERO_ID;
  }

  get groupCount(): number {
    return this.groupsByName.size;
  }

  groups(): ConsumerGroup[] {
    return inNameOrder(this.groupsByName);
  }

  group(name: Bytes): ConsumerGroup | undefined {
    return this.groupsByName.get(name);
  }

  /** Whether the id comes before the first entry. */
  startsAfter(id: StreamId): boolean {
    const node = this.nodesById.first;
    // This spares a walk over the entries that were trimmed from the first node.
    if (node !== undefined && node.liveCount > 0 && !id.isBefore(node.lastId)) return false;
    return id.isBefore(this.firstId);
  }

  has(id: StreamId): boolean {
    const node = this.nodesById.atOrBefore(id);
    return node !== undefined && findLive(node, id) !== undefined;
  }

  /** Undefined if there is no such entry. */
  fieldsOf(id: StreamId): Bytes[] | undefined {
    const node = this.nodesById.atOrBefore(id);
    return node && findLive(node, id)?.fields;
  }

  /** The first `count` entries from `start` to `end`, both included. */
  range(start: StreamId, end: StreamId, count: number, admit?: (entry: StreamEntry) => void): StreamEntry[] {
    const found: StreamEntry[] = [];
    let node = this.nodesById.atOrBefore(start) ?? this.nodesById.first;
    for (; node !== undefined; node = this.nodeAfter(node)) {
      if (node.lastId.isBefore(start)) continue;
      const cursor = node.cursor();
      for (let isAtEntry = cursor.seek(start); isAtEntry; isAtEntry = cursor.next()) {
        if (cursor.isAfter(end)) return found;
        if (cursor.isDeleted) continue;
        const entry = entryAt(cursor);
        admit?.(entry);
        if (found.push(entry) >= count) return found;
      }
    }
    return found;
  }

  /** The last `count` entries from `start` to `end`, both included, with the newest first. */
  reverseRange(start: StreamId, end: StreamId, count: number, admit?: (entry: StreamEntry) => void): StreamEntry[] {
    const found: StreamEntry[] = [];
    let node = this.nodesById.atOrBefore(end);
    for (; node !== undefined && !node.lastId.isBefore(start); node = this.nodeBefore(node)) {
      const cursor = node.cursor();
      const offsets: number[] = [];
      for (let isAtEntry = cursor.seek(start); isAtEntry && !cursor.isAfter(end); isAtEntry = cursor.next()) {
        if (!cursor.isDeleted) offsets.push(cursor.offset);
      }
      for (const offset of offsets.reverse()) {
        cursor.next(offset);
        const entry = entryAt(cursor);
        admit?.(entry);
        if (found.push(entry) >= count) return found;
      }
    }
    return found;
  }

  setCounters(lastId: StreamId, entriesAdded: WideInteger, maxDeletedId: StreamId): void {
    this.account.undo?.record(this, this.setCounters, this.lastId, this.entriesAdded, this.maxDeletedId);
    this.lastId = lastId;
    this.entriesAdded = entriesAdded;
    this.maxDeletedId = maxDeletedId;
  }

  /** Adds an entry after all others. */
  append(id: StreamId, fields: readonly Bytes[], startsNode: boolean): void {
    this.forgetFrom(id);
    const last = this.nodesById.last;
    const node = startsNode || last === undefined ? this.startNode(id, fields, last) : last;
    this.beforeChanging(node);
    node.push(id, fields);
    this.length++;
    this.setCounters(id, countUp(this.entriesAdded), this.maxDeletedId);
  }

  /** Its node goes too if nothing else is left in it, unless that is to stay. */
  delete(id: StreamId, keepsNode = false): boolean {
    const node = this.nodesById.atOrBefore(id);
    const cursor = node && findLive(node, id);
    if (node === undefined || cursor === undefined) return false;
    this.erase(node, cursor);
    if (node.liveCount === 0 && !keepsNode) this.deleteNode(node);
    return true;
  }

  /** Deletes the entry at the cursor, and leaves its place in the node. */
  erase(node: StreamNode, cursor: EntryCursor): void {
    this.beforeChanging(node);
    cursor.markDeleted();
    node.liveCount--;
    this.length--;
  }

  deleteNode(node: StreamNode): void {
    this.nodesById.delete(node.id);
    this.length -= node.liveCount;
    node.chunk.moveTo(undefined);
    this.account.undo?.record(this, this.insertNode, node);
  }

  /** The name must be new. */
  createGroup(name: Bytes, lastDeliveredId: StreamId, entriesRead: WideInteger): ConsumerGroup {
    const group = new ConsumerGroup(this.account, name, lastDeliveredId, entriesRead);
    this.insertGroup(group);
    return group;
  }

  deleteGroup(group: ConsumerGroup): void {
    this.groupsByName.removeAt(this.groupsByName.find(group.name));
    this.account.undo?.record(this, this.insertGroup, group);
    this.account.addIndex(-group.bytes);
    this.account.tally('releasedEntries', -group.releasedCount);
  }

  openProducers(): Producers {
    if (this.producers !== undefined) return this.producers;
    this.producers = new Producers(this.account);
    this.account.tally('streamsWithProducers', 1);
    this.account.undo?.record(this, this.dropProducers);
    return this.producers;
  }

  clone(): StreamValue {
    return this.copyWith(Chunk.copyOf);
  }

  freeze(pin: Pin): StreamValue {
    return this.copyWith((chunk) => chunk.freeze(pin));
  }

  private copyWith(copyChunk: (chunk: Chunk) => Chunk): StreamValue {
    const copy = new StreamValue();
    for (const node of this.nodesById.range()) copy.insertNode(node.over(copyChunk(node.chunk)));
    copy.setCounters(this.lastId, this.entriesAdded, this.maxDeletedId);
    for (const group of this.groups()) {
      group.copyInto(copy.createGroup(group.name, group.lastDeliveredId, group.entriesRead));
    }
    this.producers?.copyInto(copy.openProducers());
    return copy;
  }

  private dropProducers(): void {
    this.producers = undefined;
    this.account.tally('streamsWithProducers', -1);
  }

  nodeAfter({ id }: StreamNode): StreamNode | undefined {
    const next = id.next();
    return next && this.nodesById.atOrAfter(next);
  }

  private nodeBefore({ id }: StreamNode): StreamNode | undefined {
    const previous = id.previous();
    return previous && this.nodesById.atOrBefore(previous);
  }

  /** XSETID can take the last id back past deleted entries. Their places must go, to keep a node in order. */
  private forgetFrom(id: StreamId): void {
    for (let node = this.nodesById.last; node !== undefined; node = this.nodesById.last) {
      if (node.lastId.isBefore(id)) return;
      if (node.liveCount === 0) this.deleteNode(node);
      else {
        this.beforeChanging(node);
        const cursor = node.cursor();
        let keptCount = 0;
        for (; cursor.next() && cursor.isBefore(id); keptCount++) node.lastId = cursor.id;
        node.chunk.splice(cursor.offset, node.chunk.length - cursor.offset, 0, keptCount - node.chunk.count);
      }
    }
  }

  /** A node is likely to be like the one before it. */
  private startNode(id: StreamId, fields: readonly Bytes[], previous: StreamNode | undefined): StreamNode {
    previous?.chunk.trim(SEALED_SPARE_SHARE);
    const names = previous?.hasNamesOf(fields) ? previous.names : fields.filter((_, at) => at % 2 === 0);
    const capacity = Math.min(previous?.chunk.length ?? 0, USUAL_NODE_BYTES) * (1 + SEALED_SPARE_SHARE / 2);
    const node = new StreamNode(id, names, Chunk.within(Buffer.allocUnsafeSlow(Math.ceil(capacity)), 0));
    this.insertNode(node);
    return node;
  }

  private insertNode(node: StreamNode): void {
    this.nodesById.put(node);
    this.length += node.liveCount;
    node.chunk.moveTo(this.account);
    this.account.undo?.record(this, this.deleteNode, node);
  }

  private beforeChanging(node: StreamNode): void {
    this.account.undo?.record(this, this.restoreNode, node, node.liveCount, node.packedBytes, node.lastId);
  }

  private restoreNode(node: StreamNode, liveCount: number, packedBytes: number, lastId: StreamId): void {
    this.length += liveCount - node.liveCount;
    node.liveCount = liveCount;
    node.packedBytes = packedBytes;
    node.lastId = lastId;
  }

  private insertGroup(group: ConsumerGroup): void {
    this.groupsByName.append(group.name, group);
    this.account.undo?.record(this, this.deleteGroup, group);
    this.account.addIndex(group.bytes);
    this.account.tally('releasedEntries', group.releasedCount);
  }
}

function findLive(node: StreamNode, id: StreamId): EntryCursor | undefined {
  const cursor = node.cursor();
  return cursor.seek(id) && !cursor.isAfter(id) && !cursor.isDeleted ? cursor : undefined;
}
