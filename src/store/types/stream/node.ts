import type { Bytes } from '../../../support/bytes.js';
import { parseInt64 } from '../../../support/integers.js';
import { Chunk } from '../../memory/chunk.js';
import { appendEntry, EntryCursor } from './entries.js';
import { minus, type StreamId, type WideInteger } from './id.js';

export interface StreamEntry {
  readonly id: StreamId;
  /** Names and values in turn. */
  readonly fields: Bytes[];
}

/** `stream-node-max-entries` and `stream-node-max-bytes`. Zero is no limit. */
export interface NodeLimits {
  readonly 'stream-node-max-entries': number;
  readonly 'stream-node-max-bytes': number;
}

/** A listpack's header and end mark, and a node's two counts and terminator. */
const EMPTY_NODE_BYTES = 13;
const FLAGS_BYTES = 2;

function packedIntegerBytes(value: WideInteger): number {
  if (value >= 0 && value < 128) return 2;
  if (value >= -4096 && value < 4096) return 3;
  if (value >= -32_768 && value < 32_768) return 4;
  if (value >= -8_388_608 && value < 8_388_608) return 5;
  return value >= -2_147_483_648 && value < 2_147_483_648 ? 6 : 10;
}

function packedTextBytes(text: Bytes): number {
  const integer = parseInt64(text);
  if (integer !== undefined) return packedIntegerBytes(integer);
  const { length } = text;
  if (length < 64) return length + 2;
  if (length < 4096) return length + (length < 126 ? 3 : 4);
  return length + (length < 16_378 ? 7 : 8);
}

/**
 * A run of entries. Trimming with `~` drops whole nodes, so a node ends exactly where Redis would end it, and for
 * that it knows how many bytes Redis would pack it into. A deleted entry keeps its place until the node goes.
 */
export class StreamNode {
  liveCount = 0;
  packedBytes: number;
  /** That of its last entry, deleted or not. */
  lastId: StreamId;

  constructor(
    /** That of its first entry. */
    readonly id: StreamId,
    /** The field names of its first entry, which later entries with the same names share. */
    readonly names: readonly Bytes[],
    readonly chunk: Chunk = new Chunk(),
  ) {
    this.lastId = id;
    this.packedBytes = EMPTY_NODE_BYTES + packedIntegerBytes(names.length);
    for (const name of names) this.packedBytes += packedTextBytes(name);
  }

  cursor(): EntryCursor {
    return new EntryCursor(this.chunk, this.id, this.names);
  }

  hasNamesOf(fields: readonly Bytes[]): boolean {
    const { names } = this;
    let isSame = fields.length === names.length * 2;
    for (let at = 0; isSame && at < names.length; at++) isSame = fields[at * 2] === names[at];
    return isSame;
  }

  hasRoomFor(fields: readonly Bytes[], limits: NodeLimits): boolean {
    let byteCount = this.packedBytes;
    for (let at = 0; at < fields.length; at++) byteCount += fields[at].length;
    return (
      byteCount < (limits['stream-node-max-bytes'] || Infinity) &&
      this.chunk.count < (limits['stream-node-max-entries'] || Infinity)
    );
  }

  push(id: StreamId, fields: readonly Bytes[]): void {
    const pairCount = fields.length >>> 1;
    const sharesNames = this.hasNamesOf(fields);
    let byteCount = FLAGS_BYTES + packedIntegerBytes(minus(id.ms, this.id.ms));
    byteCount += packedIntegerBytes(minus(id.sequence, this.id.sequence));
    if (sharesNames) byteCount += packedIntegerBytes(pairCount + 3);
    else byteCount += packedIntegerBytes(pairCount) + packedIntegerBytes(fields.length + 4);
    for (let at = 0; at < pairCount; at++) {
      if (!sharesNames) byteCount += packedTextBytes(fields[at * 2]);
      byteCount += packedTextBytes(fields[at * 2 + 1]);
    }
    appendEntry(this.chunk, this.id, id, fields, sharesNames);
    this.packedBytes += byteCount;
    this.lastId = id;
    this.liveCount++;
  }

  /** The same node, over a copy of its chunk. */
  over(chunk: Chunk): StreamNode {
    const copy = new StreamNode(this.id, this.names, chunk);
    copy.liveCount = this.liveCount;
    copy.packedBytes = this.packedBytes;
    copy.lastId = this.lastId;
    return copy;
  }
}
