import type { Bytes } from '../../../support/bytes.js';
import { Dict } from '../../dict.js';
import type { UndoLog } from '../../undo-log.js';
import { Container, type Home, sizeOfBytes, type ValueType } from '../../value.js';
import { ConsumerGroup, inNameOrder, type ReadonlyIndex } from './group.js';
import { countBefore, countUp, LARGEST_ID, type StreamId, type WideInteger, ZERO_ID } from './id.js';
import { IdIndex } from './id-index.js';
import { type StreamEntry, StreamNode } from './node.js';

const ENTRY_BYTES = 144;

const namesIn = (fields: readonly Bytes[]): Bytes[] => fields.filter((_, at) => at % 2 === 0);

function sizeOfFields(fields: readonly Bytes[]): number {
  let byteCount = ENTRY_BYTES;
  for (let at = 0; at < fields.length; at++) byteCount += sizeOfBytes(fields[at]);
  return byteCount;
}

function sizeOfNode({ entries }: StreamNode): number {
  let byteCount = 0;
  for (const { fields } of entries) if (fields !== undefined) byteCount += sizeOfFields(fields);
  return byteCount;
}

/** A log of entries with rising ids, and the consumer groups that read it. It may be empty. */
export class StreamValue extends Container implements Home {
  /** Change these three with `setCounters`. */
  lastId: StreamId = ZERO_ID;
  entriesAdded: WideInteger = 0;
  maxDeletedId: StreamId = ZERO_ID;
  private length = 0;
  private readonly nodesById = new IdIndex<StreamNode>();
  private readonly groupsByName = new Dict<ConsumerGroup>();

  get type(): ValueType {
    return 'stream';
  }

  get size(): number {
    return this.length;
  }

  get encoding(): string {
    return 'stream';
  }

  /** Public, as `grow` is, for the groups. */
  override get undo(): UndoLog | undefined {
    return this.home?.undo;
  }

  override grow(byteCount: number): void {
    super.grow(byteCount);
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
    return this.firstEntry?.id ?? ZERO_ID;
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

  /** Undefined if there is no such entry. */
  fieldsOf(id: StreamId): Bytes[] | undefined {
    const node = this.nodesById.atOrBefore(id);
    return node && entryIn(node, id)?.fields;
  }

  /** The first `count` entries from `start` to `end`, both included. */
  range(start: StreamId, end: StreamId, count: number): StreamEntry[] {
    const found: StreamEntry[] = [];
    let node = this.nodesById.atOrBefore(start) ?? this.nodesById.first;
    for (; node !== undefined; node = this.nodeAfter(node)) {
      const { entries } = node;
      for (let at = countBefore(entries, start); at < entries.length; at++) {
        if (end.isBefore(entries[at].id)) return found;
        if (entries[at].fields !== undefined && found.push(entries[at]) >= count) return found;
      }
    }
    return found;
  }

  /** The last `count` entries from `start` to `end`, both included, with the newest first. */
  reverseRange(start: StreamId, end: StreamId, count: number): StreamEntry[] {
    const found: StreamEntry[] = [];
    for (let node = this.nodesById.atOrBefore(end); node !== undefined; node = this.nodeBefore(node)) {
      const { entries } = node;
      for (let at = Math.min(countBefore(entries, end), entries.length - 1); at >= 0; at--) {
        const { id, fields } = entries[at];
        if (id.isBefore(start)) return found;
        if (fields !== undefined && !end.isBefore(id) && found.push(entries[at]) >= count) return found;
      }
    }
    return found;
  }

  setCounters(lastId: StreamId, entriesAdded: WideInteger, maxDeletedId: StreamId): void {
    this.undo?.record(this, this.setCounters, this.lastId, this.entriesAdded, this.maxDeletedId);
    this.lastId = lastId;
    this.entriesAdded = entriesAdded;
    this.maxDeletedId = maxDeletedId;
  }

  /** Adds an entry after all others, and keeps `fields`. */
  append(id: StreamId, fields: Bytes[], startsNode: boolean): void {
    this.forgetFrom(id);
    if (startsNode || this.nodesById.size === 0) this.insertNode(new StreamNode(id, namesIn(fields)));
    const node = this.nodesById.last!;
    this.undo?.record(this, this.dropLastEntry, node, node.packedBytes);
    node.push(id, fields);
    this.length++;
    this.grow(sizeOfFields(fields));
    this.setCounters(id, countUp(this.entriesAdded), this.maxDeletedId);
  }

  /** Its node goes too if nothing else is left in it. */
  delete(id: StreamId): boolean {
    const node = this.nodesById.atOrBefore(id);
    const entry = node && entryIn(node, id);
    if (node === undefined || entry?.fields === undefined) return false;
    this.erase(node, entry);
    if (node.liveCount === 0) this.deleteNode(node);
    return true;
  }

  /** Deletes an entry, and leaves its place in the node. */
  erase(node: StreamNode, entry: StreamEntry): void {
    this.undo?.record(this, this.revive, node, entry, entry.fields);
    this.grow(-sizeOfFields(entry.fields!));
    entry.fields = undefined;
    node.liveCount--;
    this.length--;
  }

  deleteNode(node: StreamNode): void {
    this.nodesById.delete(node.id);
    this.length -= node.liveCount;
    this.undo?.record(this, this.insertNode, node);
    this.grow(-sizeOfNode(node));
  }

  /** The name must be new. */
  createGroup(name: Bytes, lastDeliveredId: StreamId, entriesRead: WideInteger): ConsumerGroup {
    const group = new ConsumerGroup(this, name, lastDeliveredId, entriesRead);
    this.insertGroup(group);
    return group;
  }

  deleteGroup(group: ConsumerGroup): void {
    this.groupsByName.removeAt(this.groupsByName.find(group.name));
    this.undo?.record(this, this.insertGroup, group);
    this.grow(-group.bytes);
  }

  clone(): StreamValue {
    const copy = new StreamValue();
    for (const node of this.nodesById.range()) copy.insertNode(node.clone());
    copy.setCounters(this.lastId, this.entriesAdded, this.maxDeletedId);
    for (const group of this.groups()) {
      group.copyInto(copy.createGroup(group.name, group.lastDeliveredId, group.entriesRead));
    }
    return copy;
  }

  private nodeAfter({ id }: StreamNode): StreamNode | undefined {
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
      const { entries } = node;
      if (entries[entries.length - 1].id.isBefore(id)) return;
      if (node.liveCount === 0) this.deleteNode(node);
      else {
        const forgotten = entries.pop()!;
        this.undo?.record(this, this.remember, node, forgotten);
      }
    }
  }

  private remember(node: StreamNode, entry: StreamEntry): void {
    node.entries.push(entry);
  }

  private insertNode(node: StreamNode): void {
    this.nodesById.put(node);
    this.length += node.liveCount;
    this.undo?.record(this, this.deleteNode, node);
    this.grow(sizeOfNode(node));
  }

  private dropLastEntry(node: StreamNode, packedBytes: number): void {
    this.erase(node, node.entries.pop()!);
    node.packedBytes = packedBytes;
  }

  private revive(node: StreamNode, entry: StreamEntry, fields: Bytes[]): void {
    entry.fields = fields;
    node.liveCount++;
    this.length++;
    this.grow(sizeOfFields(fields));
  }

  private insertGroup(group: ConsumerGroup): void {
    this.groupsByName.append(group.name, group);
    this.undo?.record(this, this.deleteGroup, group);
    this.grow(group.bytes);
  }
}

function entryIn({ entries }: StreamNode, id: StreamId): StreamEntry | undefined {
  const entry = entries.at(countBefore(entries, id));
  return entry?.id.equals(id) ? entry : undefined;
}
