import type { UndoLog } from '../undo-log.js';

/** Counts of the stream state that only newer file formats hold. A snapshot must know them before it starts. */
export interface StreamTally {
  releasedEntries: number;
  streamsWithProducers: number;
}

/**
 * The memory of a large value, of a database or of the whole store. Each account is part of its parent's, and a
 * write finds the undo log through it. So a value that is not stored anywhere yet records nothing.
 */
export class Account implements StreamTally {
  /** Keys and values, in the blocks that they take. It follows from the content, so a rollback restores it. */
  dataBytes = 0;
  /** What finds the data: indexes, trees and bookkeeping. */
  indexBytes = 0;
  /** The buffers that hold the data, with the room that is free in them. */
  bufferBytes = 0;
  releasedEntries = 0;
  streamsWithProducers = 0;
  /** Only the store's account has one, and only while a unit may be rolled back. */
  undoLog: UndoLog | undefined = undefined;
  /** Only the store's account has one. It hears of each buffer that is taken, and must not throw. */
  onGrowth: ((byteCount: number) => void) | undefined = undefined;
  private parent: Account | undefined = undefined;

  get undo(): UndoLog | undefined {
    let root: Account = this;
    while (root.parent !== undefined) root = root.parent;
    return root.undoLog;
  }

  get usedBytes(): number {
    return this.dataBytes + this.indexBytes;
  }

  get heldBytes(): number {
    return this.bufferBytes + this.indexBytes;
  }

  addData(byteCount: number): void {
    for (let each: Account | undefined = this; each !== undefined; each = each.parent) each.dataBytes += byteCount;
  }

  addIndex(byteCount: number): void {
    this.indexBytes += byteCount;
    if (byteCount > 0) this.onGrowth?.(byteCount);
    this.parent?.addIndex(byteCount);
  }

  addBuffer(byteCount: number): void {
    this.bufferBytes += byteCount;
    if (byteCount > 0) this.onGrowth?.(byteCount);
    this.parent?.addBuffer(byteCount);
  }

  tally(what: keyof StreamTally, count: number): void {
    this[what] += count;
    this.parent?.tally(what, count);
  }

  moveTo(parent: Account | undefined): void {
    this.parent?.include(this, -1);
    this.parent = parent;
    parent?.include(this, 1);
  }

  private include(child: Account, sign: number): void {
    this.addData(sign * child.dataBytes);
    this.addIndex(sign * child.indexBytes);
    this.addBuffer(sign * child.bufferBytes);
    if (child.releasedEntries > 0) this.tally('releasedEntries', sign * child.releasedEntries);
    if (child.streamsWithProducers > 0) this.tally('streamsWithProducers', sign * child.streamsWithProducers);
  }
}
