import { type Bytes, bytesFromArray, MAX_BYTES_LENGTH } from '../support/bytes.js';
import { parseInt64 } from '../support/integers.js';
import { ArgumentDecoder } from './argument-decoder.js';
import { splitArguments } from './split-arguments.js';

export class ProtocolError extends Error {}

const MAX_LINE_BYTES = 64 * 1024;
/** Far above real use, and below the length at which V8 ends the process over an array. */
const MAX_ARGUMENTS = 2 ** 26;
const MAX_ARGUMENTS_BEFORE_AUTH = 10;
const MAX_BULK_BYTES_BEFORE_AUTH = 16 * 1024;
/** An argument list is sized up front only while a false count would cost nothing. */
const MAX_PRESIZED_ARGUMENTS = 64;
/** Fewer arguments than this cannot matter to memory. */
const FEWEST_CHECKED_ARGUMENTS = 4096;
/** What an argument costs in memory beyond its bytes. */
const ARGUMENT_OVERHEAD_BYTES = 24;
/** The room for a long argument is at most this many times what has arrived. */
const ROOM_FACTOR = 8;
/** The read that ends a long argument may bring this much of what follows. */
const SPARE_BYTES = 64 * 1024;

const CR = 13;
const LF = 10;
const ZERO = 48;
const STAR = 42;
const DOLLAR = 36;
// What a header line can say beside a length. Small integers keep the parser's arithmetic off floating point.
const NEGATIVE = -1;
const INCOMPLETE = -2;
const INVALID = 2 ** 30 - 1;
const NO_BYTES = Buffer.alloc(0);
const NO_DECODER = new ArgumentDecoder(NO_BYTES);
const NO_ARGUMENTS: Bytes[] = [];

/** Turns a stream of bytes, split anywhere, into requests. A declared length allocates nothing until its bytes arrive. */
export class RequestParser {
  maxBulkBytes: number = MAX_BYTES_LENGTH;
  /** Applies the small limits for a client that has yet to authenticate. */
  isRestricted = false;

  private buffer: Buffer = NO_BYTES;
  private decoder = NO_DECODER;
  private position = 0;
  private end = 0;
  private isBorrowed = false;
  private fedBytes = 0;
  /** How many unread bytes it takes for another attempt to get further. */
  private neededBytes = 1;

  private args: Bytes[] = NO_ARGUMENTS;
  private argumentsRead = 0;
  private argumentCount = 0;
  private requestOffset = 0;

  /** `hasRoomFor` is asked before a request with many arguments is read. */
  constructor(private readonly hasRoomFor: (argumentCount: number) => boolean = () => true) {}

  /** The offset in the stream just after the last whole request. */
  get offset(): number {
    return this.requestOffset;
  }

  /** The memory held for requests that `next` has not given yet. */
  get pendingBytes(): number {
    return this.fedBytes - this.requestOffset + this.argumentsRead * ARGUMENT_OVERHEAD_BYTES;
  }

  /** Borrows the chunk: call `release` before its memory is reused. */
  feed(chunk: Buffer, length: number = chunk.length): void {
    this.fedBytes += length;
    if (this.position === this.end) {
      this.setBuffer(chunk, length);
      this.isBorrowed = true;
    } else {
      if (this.isBorrowed || this.end + length > this.buffer.length) this.makeRoom(length);
      this.end += chunk.copy(this.buffer, this.end, 0, length);
    }
  }

  /** Lets go of the chunk that was fed, copying what is still unread. */
  release(): void {
    const unread = this.end - this.position;
    // Sockets lend the same small buffer for every read, and its decoder is worth keeping.
    if (!this.isBorrowed || this.buffer.length > MAX_LINE_BYTES) this.decoder = NO_DECODER;
    if (unread === 0) this.setBuffer(NO_BYTES, 0);
    else if (this.isBorrowed) this.setBuffer(Buffer.from(this.buffer.subarray(this.position, this.end)), unread);
  }

  /** The next whole request, or undefined until more bytes come. Throws a `ProtocolError`. */
  next(): Bytes[] | undefined {
    for (;;) {
      const args = this.parse();
      if (args === undefined) return undefined;
      this.requestOffset = this.fedBytes - (this.end - this.position);
      if (args.length > 0) return args;
    }
  }

  private setBuffer(buffer: Buffer, end: number): void {
    this.buffer = buffer;
    this.position = 0;
    this.end = end;
    this.isBorrowed = false;
  }

  /** Moves what is unread to a larger buffer. The sizes lead up to a long argument's, so most of it is copied once. */
  private makeRoom(addedBytes: number): void {
    const unread = this.end - this.position;
    const total = unread + addedBytes;
    let capacity = total < this.neededBytes ? this.neededBytes + SPARE_BYTES : total + Math.floor(unread / 2);
    while (capacity > total * ROOM_FACTOR) capacity = Math.ceil(capacity / ROOM_FACTOR);
    const buffer = Buffer.allocUnsafe(capacity);
    this.setBuffer(buffer, this.buffer.copy(buffer, 0, this.position, this.end));
  }

  private parse(): Bytes[] | undefined {
    this.neededBytes = 1;
    if (this.argumentCount > 0) return this.resumeArguments();
    if (this.position === this.end) return undefined;
    if (this.buffer[this.position] !== STAR) return this.parseInline();
    const count = this.readLength('mbulk');
    if (count === INCOMPLETE) return undefined;
    if (count > MAX_ARGUMENTS) throw new ProtocolError('invalid multibulk length');
    if (count > MAX_ARGUMENTS_BEFORE_AUTH && this.isRestricted) {
      throw new ProtocolError('unauthenticated multibulk length');
    }
    if (count >= FEWEST_CHECKED_ARGUMENTS && !this.hasRoomFor(count)) {
      throw new ProtocolError('too many arguments for the memory that is left');
    }
    if (count <= 0) return NO_ARGUMENTS;
    return this.parseArguments(new Array(Math.min(count, MAX_PRESIZED_ARGUMENTS)), 0, count);
  }

  private resumeArguments(): Bytes[] | undefined {
    const { args, argumentsRead, argumentCount } = this;
    this.args = NO_ARGUMENTS;
    this.argumentCount = this.argumentsRead = 0;
    return this.parseArguments(args, argumentsRead, argumentCount);
  }

  private parseArguments(args: Bytes[], first: number, count: number): Bytes[] | undefined {
    const { buffer, end } = this;
    if (this.decoder.buffer !== buffer) this.decoder = new ArgumentDecoder(buffer);
    const { decoder } = this;
    for (let index = first; index < count; index++) {
      const header = this.position;
      const length = this.readLength('bulk');
      if (length !== INCOMPLETE) this.checkBulk(buffer[header], length);
      const start = this.position;
      if (length === INCOMPLETE || start + length + 2 > end) {
        if (length !== INCOMPLETE) this.neededBytes = start + length + 2 - header;
        this.position = header;
        this.args = args;
        this.argumentsRead = index;
        this.argumentCount = count;
        return undefined;
      }
      args[index] = decoder.decode(start, length, index);
      this.position = start + length + 2;
    }
    return args;
  }

  private checkBulk(marker: number, length: number): void {
    if (marker !== DOLLAR) throw new ProtocolError(`expected '$', got '${String.fromCharCode(marker)}'`);
    if (length === NEGATIVE || length > this.maxBulkBytes || length > MAX_BYTES_LENGTH)
      throw new ProtocolError('invalid bulk length');
    if (length > MAX_BULK_BYTES_BEFORE_AUTH && this.isRestricted) {
      throw new ProtocolError('unauthenticated bulk length');
    }
  }

  /** Reads the number on the header line at the position, and moves past it. */
  private readLength(what: 'mbulk' | 'bulk'): number {
    const { buffer, end } = this;
    const first = this.position + 1;
    let value = 0;
    let at = first;
    for (; at < end && buffer[at] !== CR; at++) {
      const digit = buffer[at] - ZERO;
      if (digit < 0 || digit > 9 || at - first > 8 || (value === 0 && at > first)) return this.readOddLength(what);
      value = value * 10 + digit;
    }
    if (at === first || at + 2 > end) return this.readOddLength(what);
    this.position = at + 2;
    return value;
  }

  private readOddLength(what: 'mbulk' | 'bulk'): number {
    const unread = this.buffer.subarray(this.position, this.end);
    const lineLength = unread.indexOf(CR);
    if (lineLength < 0 && unread.length > MAX_LINE_BYTES) throw new ProtocolError(`too big ${what} count string`);
    if (lineLength < 0 || lineLength + 2 > unread.length) return INCOMPLETE;
    this.position += lineLength + 2;
    const value = Number(parseInt64(bytesFromArray(unread, 1, Math.max(1, lineLength))) ?? INVALID);
    return Math.max(NEGATIVE, Math.min(value, INVALID)) | 0;
  }

  private parseInline(): Bytes[] | undefined {
    const { buffer, position, end } = this;
    let lineEnd = position;
    while (lineEnd < end && buffer[lineEnd] !== LF) lineEnd++;
    if (lineEnd === end) {
      if (end - position > MAX_LINE_BYTES) throw new ProtocolError('too big inline request');
      return undefined;
    }
    const args = splitArguments(bytesFromArray(buffer, position, lineEnd));
    if (args === undefined) throw new ProtocolError('unbalanced quotes in request');
    this.position = lineEnd + 1;
    return args;
  }
}
