import { type ByteSource, RdbReader, sourceOfBuffer } from '../rdb/reader.js';
import type { Bytes } from '../support/bytes.js';

const CR = 13;
const LF = 10;
const ZERO = 48;
const STAR = 42;
const DOLLAR = 36;
const HASH = 35;
const MOST_DIGITS = 15;
const MOST_ARGUMENTS = 2 ** 26;
const ENDED = -1;
const TAIL_BYTES = 1024 * 1024;
const MOST_TAIL_CANDIDATES = 16;

function readRange(source: ByteSource, start: number, end: number): Buffer {
  const content = Buffer.allocUnsafe(end - start);
  source.read(content, start);
  return content;
}

/** A crash can leave a file longer than what was written to it. A command never ends in a zero byte. */
function sizeWithoutZeros(source: ByteSource, start: number): number {
  for (let end = source.size; end > start; end -= TAIL_BYTES) {
    const from = Math.max(start, end - TAIL_BYTES);
    const last = readRange(source, from, end).findLastIndex((byte) => byte !== 0);
    if (last >= 0) return from + last + 1;
  }
  return start;
}

/** Reads the commands of an append-only file. Unlike a client's requests, every byte must be in its place. */
export class AofReader {
  private readonly source: ByteSource;
  private readonly reader: RdbReader;

  constructor(file: ByteSource, start: number) {
    this.source = { size: sizeWithoutZeros(file, start), read: (target, position) => file.read(target, position) };
    this.reader = new RdbReader(this.source, start);
  }

  get offset(): number {
    return this.reader.offset;
  }

  /** Undefined at the end, also if that comes inside a command. Throws for anything that is no command. */
  next(): Bytes[] | undefined {
    const { reader } = this;
    let marker = this.byte();
    while (marker === HASH) marker = this.skipAnnotation();
    const count = this.readLength(marker, STAR);
    if (count === ENDED) return undefined;
    if (count === 0 || count > MOST_ARGUMENTS) throw new Error(`a command claims ${count} arguments`);
    const args: Bytes[] = [];
    while (args.length < count) {
      const length = this.readLength(this.byte(), DOLLAR);
      if (length === ENDED || length > reader.remaining) return undefined;
      args.push(reader.bytes(length));
      if (!this.expect(this.byte(), CR) || !this.expect(this.byte(), LF)) return undefined;
    }
    return args;
  }

  /**
   * After `next` found the end inside an argument: whether the file ends in a whole command all the same.
   * Then the argument's length is false, and it is no torn write.
   */
  endsInCommand(): boolean {
    const { size } = this.source;
    const tail = readRange(this.source, Math.max(this.offset, size - TAIL_BYTES), size);
    let end = tail.length;
    for (let tried = 0; tried < MOST_TAIL_CANDIDATES && end > 0; tried++) {
      end = tail.subarray(0, end).lastIndexOf('\r\n*');
      if (end >= 0 && isOneCommand(tail.subarray(end + 2))) return true;
    }
    return false;
  }

  private byte(): number {
    return this.reader.remaining === 0 ? ENDED : this.reader.byte();
  }

  /** Gives the first byte of the next line. */
  private skipAnnotation(): number {
    for (let byte = this.byte(); byte !== LF; byte = this.byte()) if (byte === ENDED) return ENDED;
    return this.byte();
  }

  /** Gives false at the end. */
  private expect(byte: number, wanted: number): boolean {
    if (byte === wanted || byte === ENDED) return byte === wanted;
    const [expected, found] = [wanted, byte].map((code) => JSON.stringify(String.fromCharCode(code)));
    throw new Error(`a command is damaged (${expected} was expected, not ${found})`);
  }

  private readLength(marker: number, wanted: number): number {
    if (!this.expect(marker, wanted)) return ENDED;
    let length = 0;
    let digitCount = 0;
    let byte = this.byte();
    for (; byte >= ZERO && byte <= ZERO + 9 && digitCount < MOST_DIGITS; byte = this.byte(), digitCount++) {
      length = length * 10 + byte - ZERO;
    }
    return this.expect(byte, digitCount === 0 ? ZERO : CR) && this.expect(this.byte(), LF) ? length : ENDED;
  }
}

function isOneCommand(bytes: Buffer): boolean {
  const reader = new AofReader(sourceOfBuffer(bytes), 0);
  try {
    return reader.next() !== undefined && reader.offset === bytes.length;
  } catch {
    return false;
  }
}
