// Random picks by position, for SRANDMEMBER, HRANDFIELD and ZRANDMEMBER.

import type { Client } from '../../engine/client.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { requireRoom } from '../../engine/room.js';
import { type ErrorReply, error } from '../../protocol/reply.js';
import { type Bytes, MAX_BYTES_LENGTH } from '../../support/bytes.js';
import { INT64_MAX } from '../../support/integers.js';
import { int64Arg, isKeyword, rangedIntegerArg } from './arguments.js';

/** What one pick costs in memory beside its own bytes, on its way to the client. */
const PICK_BYTES = 128;
export const REPLY_TOO_LARGE: ErrorReply = error('value is out of range, the reply would take more than 512 MB');

export const randomPosition = (client: Client, size: number): number =>
  Math.floor(client.engine.platform.random() * size);

/** Reads `count [keyword]`, where the keyword, in lower case, asks for values too. */
export function sampleArgs(args: readonly Bytes[], keyword?: string): { count: number; withValues: boolean } {
  const count = rangedIntegerArg(args[2], -INT64_MAX);
  const withValues = args.length === 4 && keyword !== undefined && isKeyword(args[3], keyword);
  if (args.length > 3 && !withValues) throw SYNTAX_ERROR;
  if (withValues && BigInt(int64Arg(args[2].replace('-', ''))) > INT64_MAX / 2n) throw error('value is out of range');
  return { count, withValues };
}

/**
 * Up to `count` different positions, or exactly `-count` that may repeat. Repeats can make a reply of any size,
 * so their bytes are added up, and too many are refused.
 */
export function samplePositions(
  client: Client,
  size: number,
  count: number,
  lengthAt: (position: number) => number,
): number[] {
  if (-count * PICK_BYTES > MAX_BYTES_LENGTH) throw REPLY_TOO_LARGE;
  requireRoom(client, count < 0 ? -count : Math.min(count, size), 0, PICK_BYTES);
  const positions =
    count >= 0
      ? distinctPositions(client, size, count)
      : Array.from({ length: -count }, () => randomPosition(client, size));
  let byteCount = 0;
  for (const position of positions) {
    byteCount += lengthAt(position);
    if (count < 0 && byteCount - count * PICK_BYTES > MAX_BYTES_LENGTH) throw REPLY_TOO_LARGE;
  }
  requireRoom(client, positions.length, byteCount, PICK_BYTES);
  return positions;
}

/** The first `count` steps of a shuffle. A small sample notes only the slots that it has changed. */
function distinctPositions(client: Client, size: number, count: number): number[] {
  const positions: number[] = [];
  if (count * 16 < size) {
    const swapped = new Map<number, number>();
    for (let at = 0; at < count; at++) {
      const other = at + randomPosition(client, size - at);
      positions.push(swapped.get(other) ?? other);
      swapped.set(other, swapped.get(at) ?? at);
    }
    return positions;
  }
  for (let at = 0; at < size; at++) positions.push(at);
  if (count >= size) return positions;
  for (let at = 0; at < count; at++) {
    const other = at + randomPosition(client, size - at);
    [positions[at], positions[other]] = [positions[other], positions[at]];
  }
  return positions.slice(0, count);
}
