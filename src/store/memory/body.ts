import type { Int64 } from '../../support/integers.js';
import type { Account } from './account.js';
import { NO_BYTES, NO_VIEW } from './packing.js';
import type { Pin } from './page.js';

/** The most that a key's record holds of its value. */
export const LARGEST_BODY_BYTES = 2 ** 17 - 1;
export const MOST_BODY_ENTRIES = 2 ** 13 - 1;

/** A value that has outgrown its key's record, and owns its memory. Dropping it frees all of that at once. */
export interface Large {
  readonly account: Account;
  /** A copy for reading by position, which shares the memory while the pin is held. */
  freeze(pin: Pin): Large;
}

/**
 * The packed bytes of a small value, or of one piece of a large one: `length` bytes from `start` on. This is the gate
 * for writes to them: only the room that `splice` gives may be written, and `splice` records the inverse.
 */
export abstract class Body {
  bytes: Buffer = NO_BYTES;
  view: DataView = NO_VIEW;
  start = 0;
  length = 0;
  /** The entries in it. */
  count = 0;
  /** Redis would have given up its own compact form by now, which shows in a few replies. */
  isOutgrown = false;
  /** Set in place of the bytes. */
  large: Large | undefined = undefined;
  /** The entry that was last used, so that a walk by index takes one step for each. */
  cursorIndex = 0;
  cursorOffset = 0;

  /** Brings the fields up to date. Call it before each use, since other writes may have moved the bytes. */
  abstract sync(): this;

  /**
   * Replaces `removed` bytes at `offset` with room for `added`, and gives where that room is in `bytes`. If the two
   * are equal, the bytes stay. The cursor stays too, so it must not lie past the offset.
   */
  abstract splice(offset: number, removed: number, added: number, countChange: number): number;

  abstract markOutgrown(): void;

  /** From here on, the value is in `large`. */
  abstract unpack(large: Large): void;

  /** Tells the database, if the value is in one, when its first field expires. */
  schedule(_atMs: Int64 | undefined): void {}

  rewind(): void {
    this.cursorIndex = 0;
    this.cursorOffset = 0;
  }
}
