// The entries in the chunk of a stream's node. Each is a byte of flags, its id, and the length of its packed strings.
import type { Bytes } from '../../../support/bytes.js';
import type { Body } from '../../memory/body.js';
import {
  headerBytes,
  packedBytes,
  packedLengthAt,
  readPacked,
  skipPacked,
  writePacked,
  writePackedLength,
} from '../../memory/packing.js';
import { minus, narrow, plus, StreamId, type WideInteger } from './id.js';

const DELETED = 1;
/** It holds values alone, and its names are the node's. */
const SHARES_NAMES = 2;
/** Each half of its id is packed text. Otherwise they are in groups of seven bits, and the time is from the node's. */
const WIDE_ID = 4;
const NARROW_LIMIT = 2 ** 28;

const groupsOf = (value: number): number => ((38 - Math.clz32(value | 1)) / 7) | 0;

function writeGroups(bytes: Buffer, start: number, value: number): number {
  let at = start;
  let rest = value;
  for (; rest >= 128; rest >>= 7) bytes[at++] = rest | 128;
  bytes[at] = rest;
  return at + 1;
}

export function appendEntry(body: Body, base: StreamId, id: StreamId, fields: readonly Bytes[], shares: boolean): void {
  const elapsed = Number(minus(id.ms, base.ms));
  const sequence = Number(id.sequence);
  const wide = Math.max(elapsed, sequence) >= NARROW_LIMIT ? [`${id.ms}`, `${id.sequence}`] : undefined;
  const [first, step] = shares ? [1, 2] : [0, 1];
  let stringBytes = 0;
  for (let index = first; index < fields.length; index += step) stringBytes += packedBytes(fields[index].length);
  const idBytes = wide
    ? packedBytes(wide[0].length) + packedBytes(wide[1].length)
    : groupsOf(elapsed) + groupsOf(sequence);
  let at = body.splice(body.length, 0, 1 + idBytes + packedBytes(stringBytes), 1);
  const { bytes } = body;
  bytes[at++] = (shares ? SHARES_NAMES : 0) | (wide ? WIDE_ID : 0);
  if (wide) at = writePacked(bytes, writePacked(bytes, at, wide[0]), wide[1]);
  else at = writeGroups(bytes, writeGroups(bytes, at, elapsed), sequence);
  at = writePackedLength(bytes, at, stringBytes);
  for (let index = first; index < fields.length; index += step) at = writePacked(bytes, at, fields[index]);
}

/** Walks the entries of one node, and makes no string or id that is not asked for. */
export class EntryCursor {
  /** Of the entry in the body. */
  offset = 0;
  private ms: WideInteger = 0;
  private sequence: WideInteger = 0;
  private flags = 0;
  private stringsOffset = 0;
  private nextOffset = 0;

  constructor(
    private readonly body: Body,
    private readonly base: StreamId,
    private readonly names: readonly Bytes[],
  ) {}

  get isDeleted(): boolean {
    return (this.flags & DELETED) !== 0;
  }

  get id(): StreamId {
    return new StreamId(this.ms, this.sequence);
  }

  /** Names and values in turn. */
  get fields(): Bytes[] {
    const { bytes, start } = this.body;
    const fields: Bytes[] = [];
    for (let at = start + this.stringsOffset; at < start + this.nextOffset; at = skipPacked(bytes, at)) {
      if (this.flags & SHARES_NAMES) fields.push(this.names[fields.length >> 1]);
      fields.push(readPacked(bytes, at));
    }
    return fields;
  }

  isBefore({ ms, sequence }: StreamId): boolean {
    return this.ms < ms || (this.ms === ms && this.sequence < sequence);
  }

  isAfter({ ms, sequence }: StreamId): boolean {
    return this.ms > ms || (this.ms === ms && this.sequence > sequence);
  }

  /** Moves to the next entry, or to the one at this offset. Gives false at the end. */
  next(offset: number = this.nextOffset): boolean {
    const { bytes, start, length } = this.body;
    this.offset = offset;
    if (offset === length) return false;
    this.flags = bytes[start + offset];
    this.nextOffset = offset + 1;
    if (this.flags & WIDE_ID) {
      this.ms = this.readText();
      this.sequence = this.readText();
    } else {
      this.ms = plus(this.base.ms, this.readGroups());
      this.sequence = this.readGroups();
    }
    const stringBytes = packedLengthAt(bytes, start + this.nextOffset);
    this.stringsOffset = this.nextOffset + headerBytes(stringBytes);
    this.nextOffset = this.stringsOffset + stringBytes;
    return true;
  }

  /** Moves on to the first entry that is not before the id. Gives false if there is none. */
  seek(id: StreamId): boolean {
    while (this.next()) if (!this.isBefore(id)) return true;
    return false;
  }

  markDeleted(): void {
    const at = this.body.splice(this.offset, 1, 1, 0);
    this.body.bytes[at] |= DELETED;
  }

  private readGroups(): number {
    const { bytes, start } = this.body;
    let value = 0;
    for (let shift = 0, byte = 128; byte >= 128; shift += 7) {
      byte = bytes[start + this.nextOffset++];
      value |= (byte & 127) << shift;
    }
    return value;
  }

  private readText(): WideInteger {
    const text = readPacked(this.body.bytes, this.body.start + this.nextOffset);
    this.nextOffset += packedBytes(text.length);
    return narrow(BigInt(text));
  }
}
