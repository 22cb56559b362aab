import { type Bytes, bytesFromArray } from '../support/bytes.js';
import { malformed } from './format.js';

export const END_MARK = 255;
/** The count in the header of a listpack or ziplist that has too many items to count. */
export const UNCOUNTED = 65_535;

/** Reads one of the compact encodings, and refuses to go past its end. */
export class PackedCursor {
  at = 0;

  constructor(
    private readonly blob: Buffer,
    private readonly encoding: string,
  ) {}

  check(isSound: boolean): void {
    if (!isSound) throw malformed(`a damaged ${this.encoding}`);
  }

  /** Gives where the skipped bytes start. */
  skip(byteCount: number): number {
    const { at } = this;
    this.at += byteCount;
    this.check(this.at <= this.blob.length);
    return at;
  }

  byte(): number {
    return this.blob[this.skip(1)];
  }

  unsigned(width: number): number {
    return this.blob.readUIntLE(this.skip(width), width);
  }

  /** A signed integer, as text. */
  integer(width: number): Bytes {
    const at = this.skip(width);
    return `${width === 8 ? this.blob.readBigInt64LE(at) : this.blob.readIntLE(at, width)}`;
  }

  string(length: number): Bytes {
    return bytesFromArray(this.blob, this.skip(length), this.at);
  }

  expectEnd(): void {
    this.check(this.at === this.blob.length);
  }
}

export function decodeIntset(blob: Buffer): Bytes[] {
  const cursor = new PackedCursor(blob, 'intset');
  const width = cursor.unsigned(4);
  const count = cursor.unsigned(4);
  cursor.check((width === 2 || width === 4 || width === 8) && cursor.at + count * width === blob.length);
  return Array.from({ length: count }, () => cursor.integer(width));
}

/** In ziplists and zipmaps, a length that does not fit in one byte is this byte and four more. */
const LONG_LENGTH = 254;
const ZIPLIST_INTEGER_WIDTHS: Readonly<Record<number, number>> = { 192: 2, 208: 4, 224: 8, 240: 3, 254: 1 };

function ziplistItem(cursor: PackedCursor): Bytes {
  const first = cursor.byte();
  if (first < 0x40) return cursor.string(first);
  if (first < 0x80) return cursor.string(((first & 0x3f) << 8) | cursor.byte());
  if (first < 0xc0) {
    return cursor.string(cursor.byte() * 2 ** 24 + ((cursor.byte() << 16) | (cursor.byte() << 8) | cursor.byte()));
  }
  if (first in ZIPLIST_INTEGER_WIDTHS) return cursor.integer(ZIPLIST_INTEGER_WIDTHS[first]);
  cursor.check(first > 0xf0 && first < END_MARK);
  return `${first - 0xf1}`;
}

/** The compact lists, hashes and sorted sets of Redis before 7.0. */
export function decodeZiplist(blob: Buffer): Bytes[] {
  const cursor = new PackedCursor(blob, 'ziplist');
  cursor.check(cursor.unsigned(4) === blob.length);
  cursor.skip(4);
  const count = cursor.unsigned(2);
  const items: Bytes[] = [];
  for (let previousLength = cursor.byte(); previousLength !== END_MARK; previousLength = cursor.byte()) {
    if (previousLength === LONG_LENGTH) cursor.skip(4);
    items.push(ziplistItem(cursor));
  }
  cursor.check(count === items.length || count === UNCOUNTED);
  cursor.expectEnd();
  return items;
}

/** The compact hashes of Redis before 2.6, as fields and values in turn. */
export function decodeZipmap(blob: Buffer): Bytes[] {
  const cursor = new PackedCursor(blob, 'zipmap');
  const lengthFrom = (first: number): number => (first < LONG_LENGTH ? first : cursor.unsigned(4));
  const count = cursor.byte();
  const items: Bytes[] = [];
  for (let first = cursor.byte(); first !== END_MARK; first = cursor.byte()) {
    const field = cursor.string(lengthFrom(first));
    const valueLength = lengthFrom(cursor.byte());
    const spareBytes = cursor.byte();
    items.push(field, cursor.string(valueLength));
    cursor.skip(spareBytes);
  }
  cursor.check(count * 2 === items.length || count >= LONG_LENGTH);
  cursor.expectEnd();
  return items;
}
