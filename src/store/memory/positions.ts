import type { Bytes } from '../../support/bytes.js';

/**
 * Names at the positions 0 to size - 1. A new one goes last, and a removal only ever moves others down. So a walk
 * from the last position to the first meets every name that stays throughout, and a random pick takes O(1).
 */
export interface Positions {
  readonly size: number;
  keyAt(position: number): Bytes;
  /** Visits about `count` positions of a SCAN and gives the next cursor. Cursor 0 both starts and ends a scan. */
  scan(cursor: number, count: number, visit: (position: number) => void): number;
}

export function scanDown(size: number, cursor: number, count: number, visit: (position: number) => void): number {
  const end = cursor === 0 ? size : Math.min(cursor, size);
  const start = Math.max(0, end - count);
  for (let position = start; position < end; position++) visit(position);
  return start;
}
