import type { Bytes } from '../../../support/bytes.js';

export const SCORE_BYTES = 8;

/** Entries in order, as two arrays of one length. */
export interface Entries {
  readonly members: Bytes[];
  readonly scores: number[];
}

/** As members, these sort before and after all others: no byte is as large as the second. */
export const BEFORE_ALL_MEMBERS: Bytes = '';
export const AFTER_ALL_MEMBERS: Bytes = '\u0100';
