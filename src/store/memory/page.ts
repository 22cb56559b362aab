import { NO_BYTES, NO_VIEW, viewOf } from './packing.js';

const LONGEST_LOOPED_COPY = 256;

/** A snapshot's hold on memory that it shares with the store. While it lasts, a write must copy that first. */
export interface Pin {
  readonly isHeld: boolean;
}

/** One buffer of blocks that are all one size. A free block starts with the number of the next free one. */
export class Page {
  view: DataView;
  liveCount = 0;
  /** The blocks from this one on were never handed out. */
  touchedCount = 0;
  /** Its place among the pages of its size that have room, or -1. */
  openIndex = -1;
  /** Its place among the `Slabs`, or -1 if it has a buffer of its own. */
  slot = -1;
  /** It takes no new blocks, and goes when its last one has moved out. */
  isDraining = false;
  private firstFree = -1;
  private frozen: { readonly pin: Pin; readonly twin: Page } | undefined = undefined;

  constructor(
    readonly id: number,
    readonly blockBytes: number,
    public bytes: Buffer,
  ) {
    this.view = bytes === NO_BYTES ? NO_VIEW : viewOf(bytes);
  }

  get isFull(): boolean {
    return this.liveCount * this.blockBytes === this.bytes.length;
  }

  /** Call it before each write. */
  own(): void {
    if (this.frozen !== undefined) this.thaw();
  }

  take(): number {
    this.own();
    this.liveCount++;
    const block = this.firstFree;
    if (block < 0) return this.touchedCount++;
    this.firstFree = this.view.getInt32(block * this.blockBytes, true);
    return block;
  }

  give(block: number): void {
    this.own();
    this.liveCount--;
    this.view.setInt32(block * this.blockBytes, this.firstFree, true);
    this.firstFree = block;
  }

  /** For a page with no live block. */
  clear(): void {
    this.touchedCount = 0;
    this.firstFree = -1;
  }

  /** Both places are starts of blocks, so whole words can be copied. */
  copyTo(from: number, target: Page, to: number, count: number): void {
    if (count > LONGEST_LOOPED_COPY) this.bytes.copy(target.bytes, to, from, from + count);
    else for (let at = 0; at < count; at += 4) target.view.setInt32(to + at, this.view.getInt32(from + at, true), true);
  }

  moveTo(bytes: Buffer): void {
    this.own();
    bytes.set(this.bytes);
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  /** A page that keeps the present content, for reading. */
  freeze(pin: Pin): Page {
    this.own();
    this.frozen = { pin, twin: new Page(this.id, this.blockBytes, this.bytes) };
    return this.frozen.twin;
  }

  private thaw(): void {
    const { pin, twin } = this.frozen!;
    if (pin.isHeld) twin.moveTo(Buffer.allocUnsafeSlow(this.bytes.length));
    this.frozen = undefined;
  }
}

export const NO_PAGE: Page = new Page(-1, 0, NO_BYTES);
