import { bytesFromArray, writeBytes } from './bytes.js';

/** A list that can grow without bound is packed in batches that took about this much of the heap. */
export const BATCH_BYTES = 1024 * 1024;

const UNDEFINED = 0;
const INTEGER = 1;
const DOUBLE = 2;
const STRING = 3;
const OBJECT = 4;
const ROW_END = 5;
const WORD_BYTES = 4;
const DOUBLE_BYTES = 8;

const isInteger = (value: number): boolean => Object.is(value | 0, value);

function packedBytes(value: unknown): number {
  if (value === undefined) return 1;
  if (typeof value === 'string') return 1 + WORD_BYTES + value.length;
  return 1 + (typeof value === 'number' && !isInteger(value) ? DOUBLE_BYTES : WORD_BYTES);
}

/** Rows of values, with their numbers and Bytes moved off the heap. Anything else is held once, by reference. */
export class PackedRows<Row extends readonly unknown[]> {
  readonly length: number;
  private readonly buffer: Buffer;
  private readonly objects: unknown[];

  constructor(rows: readonly Row[]) {
    let byteCount = rows.length;
    for (const row of rows) for (const value of row) byteCount += packedBytes(value);
    const buffer = Buffer.allocUnsafeSlow(byteCount);
    const indexes = new Map<unknown, number>();
    let at = 0;
    const writeWord = (tag: number, word: number): number => buffer.writeInt32LE(word, buffer.writeUInt8(tag, at));
    for (const row of rows) {
      for (const value of row) {
        if (value === undefined) buffer[at++] = UNDEFINED;
        else if (typeof value === 'string') at = writeBytes(buffer, writeWord(STRING, value.length), value);
        else if (typeof value !== 'number') {
          if (!indexes.has(value)) indexes.set(value, indexes.size);
          at = writeWord(OBJECT, indexes.get(value)!);
        } else if (isInteger(value)) at = writeWord(INTEGER, value);
        else at = buffer.writeDoubleLE(value, buffer.writeUInt8(DOUBLE, at));
      }
      buffer[at++] = ROW_END;
    }
    this.length = rows.length;
    this.buffer = buffer;
    this.objects = [...indexes.keys()];
  }

  get byteCount(): number {
    return this.buffer.length;
  }

  unpack(): Row[] {
    const { buffer, objects } = this;
    const rows: unknown[] = [];
    let row: unknown[] = [];
    for (let at = 0; at < buffer.length; ) {
      const tag = buffer[at++];
      if (tag === ROW_END) {
        rows.push(row);
        row = [];
      } else if (tag === UNDEFINED) row.push(undefined);
      else if (tag === DOUBLE) {
        row.push(buffer.readDoubleLE(at));
        at += DOUBLE_BYTES;
      } else {
        const word = buffer.readInt32LE(at);
        const start = at + WORD_BYTES;
        at = tag === STRING ? start + word : start;
        row.push(tag === STRING ? bytesFromArray(buffer, start, at) : tag === OBJECT ? objects[word] : word);
      }
    }
    return rows as Row[];
  }
}
