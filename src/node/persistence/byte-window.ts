import type { ByteSource } from '../../rdb/reader.js';

const WINDOW_BYTES = 256 * 1024;

/** Reads any part of a source. Reads that lie close together share one trip to the disk. */
export class ByteWindow {
  private content: Buffer = Buffer.alloc(0);
  private start = 0;

  constructor(
    private readonly source: ByteSource,
    /** What lies past it is left unread. */
    readonly size: number = source.size,
  ) {}

  byteAt(position: number): number {
    const at = this.cover(position, position + 1);
    return this.content[at];
  }

  text(from: number, to: number): string {
    const at = this.cover(from, to);
    return this.content.toString('latin1', at, at + to - from);
  }

  /** The range, in pieces of bounded size that stay valid. */
  *pieces(from: number, to: number): Generator<Buffer> {
    for (let position = from; position < to; position += WINDOW_BYTES) {
      yield this.range(position, Math.min(to, position + WINDOW_BYTES));
    }
  }

  /** Negative if there is none. */
  indexOf(byte: number, from: number): number {
    for (let position = from; position < this.size; position = this.start + this.content.length) {
      const at = this.cover(position, position + 1);
      const found = this.content.indexOf(byte, at);
      if (found >= 0) return this.start + found;
    }
    return -1;
  }

  range(from: number, to: number): Buffer {
    const at = this.cover(from, to);
    return this.content.subarray(at, at + to - from);
  }

  /** Gives where `from` is in the content, which this may replace. */
  private cover(from: number, to: number): number {
    if (from < this.start || to > this.start + this.content.length) {
      this.start = from;
      this.content = Buffer.allocUnsafe(Math.max(to - from, Math.min(WINDOW_BYTES, this.size - from)));
      this.source.read(this.content, from);
    }
    return from - this.start;
  }
}
