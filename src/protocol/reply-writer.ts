import { CR, LF, ZERO } from '../support/ascii.js';
import { type Bytes, writeBytes } from '../support/bytes.js';
import { PinnedReply, type ProtocolVersion, type Reply, type TaggedReply } from './reply.js';

const SMALLEST_SLAB_BYTES = 512;
const STEADY_SLAB_BYTES = 8 * 1024;
const LARGEST_SLAB_BYTES = 64 * 1024;
/** A marker, ten digits and CRLF. */
const HEADER_BYTES = 13;
const MAX_INT32 = 0x7fffffff;
const NO_SLAB = Buffer.alloc(0);

const markerOf = (character: string): number => character.charCodeAt(0);
const ARRAY = markerOf('*');
const BULK = markerOf('$');
const INTEGER = markerOf(':');
const STATUS = markerOf('+');
const ERROR = markerOf('-');
const RESP3_MARKERS = {
  map: markerOf('%'),
  set: markerOf('~'),
  push: markerOf('>'),
  double: markerOf(','),
  verbatim: markerOf('='),
  'big-number': markerOf('('),
};

export class ReplyTooLarge extends Error {}

/** Encodes replies, and requests (which are arrays of bulk strings), into slabs. What is handed out is never reused. */
export class ReplyWriter {
  private slab: Buffer = NO_SLAB;
  private start = 0;
  private end = 0;
  /** The slab has been handed out up to here. */
  private sealedEnd = 0;
  private filled: Buffer[] = [];
  private filledBytes = 0;

  /** `mayGrow` is asked before more memory is taken. If it refuses, the write throws `ReplyTooLarge`. */
  constructor(private readonly mayGrow: (byteCount: number) => boolean = () => true) {}

  /** Bytes written and not yet taken. */
  get length(): number {
    return this.filledBytes + this.end - this.start;
  }

  /** Hands out everything written so far. */
  take(): Buffer[] {
    this.seal();
    const chunks = this.filled;
    this.filled = [];
    this.filledBytes = 0;
    return chunks;
  }

  /** Offers what was written to a sink that copies what it takes, so that the slab can be used again. */
  drainTo(sink: { writeNow(bytes: Buffer, start: number, end: number): number }): void {
    if (this.filledBytes > 0 || this.slab.length > LARGEST_SLAB_BYTES) return;
    this.start += sink.writeNow(this.slab, this.start, this.end);
    if (this.start === this.end) this.start = this.end = this.sealedEnd;
  }

  write(reply: Reply, protocol: ProtocolVersion): void {
    if (typeof reply === 'string') this.blob(BULK, reply);
    else if (typeof reply === 'number' && (reply & MAX_INT32) === reply) this.header(INTEGER, reply);
    else if (typeof reply === 'number' || typeof reply === 'bigint') this.line(INTEGER, String(reply));
    else if (reply === null) this.text(protocol === 3 ? '_\r\n' : '$-1\r\n');
    else if (typeof reply === 'boolean') this.text(protocol === 3 ? `#${reply ? 't' : 'f'}\r\n` : `:${+reply}\r\n`);
    else if (Array.isArray(reply)) this.aggregate(ARRAY, reply.length, reply, protocol);
    else this.tagged(reply, protocol);
  }

  /** Adds bytes that are already encoded, without copying them. */
  append(encoded: Buffer): void {
    this.seal();
    this.filled.push(encoded);
    this.filledBytes += encoded.length;
  }

  private tagged(reply: TaggedReply, protocol: ProtocolVersion): void {
    switch (reply.kind) {
      case 'status':
        this.line(STATUS, reply.text);
        break;
      case 'error':
        this.line(ERROR, reply.message);
        break;
      case 'null-array':
        this.text(protocol === 3 ? '_\r\n' : '*-1\r\n');
        break;
      case 'double':
      case 'big-number':
        if (protocol === 3) this.line(RESP3_MARKERS[reply.kind], reply.text);
        else this.blob(BULK, reply.text);
        break;
      case 'verbatim':
        if (protocol === 3) this.blob(RESP3_MARKERS.verbatim, reply.text);
        else this.blob(BULK, reply.text.slice('txt:'.length));
        break;
      case 'raw':
        this.text(reply.text);
        break;
      case 'sequence':
        for (const item of reply.items) this.write(item, reply instanceof PinnedReply ? reply.protocol : protocol);
        break;
      default: {
        const { kind, items } = reply;
        if (protocol === 2) this.aggregate(ARRAY, items.length, items, protocol);
        else this.aggregate(RESP3_MARKERS[kind], kind === 'map' ? items.length / 2 : items.length, items, protocol);
      }
    }
  }

  private aggregate(marker: number, count: number, items: Reply[], protocol: ProtocolVersion): void {
    this.header(marker, count);
    for (let index = 0; index < items.length; index++) {
      const item = items[index];
      if (typeof item === 'string') this.blob(BULK, item);
      else this.write(item, protocol);
    }
  }

  private blob(marker: number, bytes: Bytes): void {
    this.reserve(HEADER_BYTES + bytes.length + 2);
    this.end = this.endLine(writeBytes(this.slab, this.putHeader(marker, bytes.length), bytes));
  }

  private header(marker: number, value: number): void {
    this.reserve(HEADER_BYTES);
    this.end = this.putHeader(marker, value);
  }

  private line(marker: number, bytes: Bytes): void {
    this.reserve(bytes.length + 3);
    this.slab[this.end] = marker;
    this.end = this.endLine(writeBytes(this.slab, this.end + 1, bytes));
  }

  private text(bytes: Bytes): void {
    this.reserve(bytes.length);
    this.end = writeBytes(this.slab, this.end, bytes);
  }

  private putHeader(marker: number, value: number): number {
    const { slab, end } = this;
    slab[end] = marker;
    if (value < 10) {
      slab[end + 1] = ZERO + value;
      return this.endLine(end + 2);
    }
    let last = end + 2;
    for (let rest = (value / 100) | 0; rest > 0; rest = (rest / 10) | 0) last++;
    for (let at = last, rest = value | 0; at > end; at--, rest = (rest / 10) | 0) slab[at] = ZERO + (rest % 10);
    return this.endLine(last + 1);
  }

  private endLine(at: number): number {
    this.slab[at] = CR;
    this.slab[at + 1] = LF;
    return at + 2;
  }

  private reserve(byteCount: number): void {
    if (this.end + byteCount > this.slab.length) this.startSlab(byteCount);
  }

  private startSlab(byteCount: number): void {
    this.seal();
    if (!this.mayGrow(byteCount)) throw new ReplyTooLarge();
    // An idle connection keeps its slab, so slabs grow large only while there is much to write at once.
    const steady = Math.min(STEADY_SLAB_BYTES, Math.max(SMALLEST_SLAB_BYTES, this.slab.length * 2));
    const usual = Math.min(LARGEST_SLAB_BYTES, Math.max(steady, this.filledBytes * 4));
    this.slab = Buffer.allocUnsafeSlow(Math.max(usual, byteCount));
    this.start = this.end = this.sealedEnd = 0;
  }

  private seal(): void {
    if (this.end === this.start) return;
    this.filled.push(this.slab.subarray(this.start, this.end));
    this.filledBytes += this.end - this.start;
    this.start = this.sealedEnd = this.end;
    if (this.slab.length <= LARGEST_SLAB_BYTES) return;
    this.slab = NO_SLAB;
    this.start = this.end = this.sealedEnd = 0;
  }
}
