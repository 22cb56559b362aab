// A place is stored as a score: the bits of its column and row in a grid of 2^26 by 2^26 cells, interleaved.
import { castToUnsignedBits } from '../../support/casts.js';

export const MAX_LONGITUDE = 180;
/** The edge of the Web Mercator projection. */
export const MAX_LATITUDE = 85.05112878;
/** A grid of depth n has 2^n columns and rows. */
export const FULL_DEPTH = 26;

const GEOHASH_DIGITS = '0123456789bcdefghjkmnpqrstuvwxyz';
const HALF_BITS = 16;
const HALF_MASK = 0xffff;
const WORD = 2 ** 32;

export interface Point {
  readonly longitude: number;
  readonly latitude: number;
}

/** Moves each of 16 bits to twice its position. */
function spread(half: number): number {
  let bits = (half | (half << 8)) & 0x00ff00ff;
  bits = (bits | (bits << 4)) & 0x0f0f0f0f;
  bits = (bits | (bits << 2)) & 0x33333333;
  return (bits | (bits << 1)) & 0x55555555;
}

/** The inverse of `spread`, which ignores the odd bits. */
function gather(word: number): number {
  let bits = word & 0x55555555;
  bits = (bits | (bits >>> 1)) & 0x33333333;
  bits = (bits | (bits >>> 2)) & 0x0f0f0f0f;
  bits = (bits | (bits >>> 4)) & 0x00ff00ff;
  return (bits | (bits >>> 8)) & HALF_MASK;
}

export function interleave(column: number, row: number): number {
  const high = spread(column >>> HALF_BITS) * 2 + spread(row >>> HALF_BITS);
  return high * WORD + (spread(column & HALF_MASK) * 2 + spread(row & HALF_MASK));
}

/** The column or row that holds a coordinate, on an axis from `-max` to `max` with `count` of them. */
export const cellOf = (degrees: number, max: number, count: number): number =>
  Math.floor(((degrees + max) / (2 * max)) * count);

/** The coordinate at which a column or row starts. */
export const edgeOf = (cell: number, max: number, count: number): number => -max + (cell / count) * (2 * max);

const FULL_COUNT = 2 ** FULL_DEPTH;

const middleOf = (cell: number, max: number): number =>
  Math.min(max, (edgeOf(cell, max, FULL_COUNT) + edgeOf(cell + 1, max, FULL_COUNT)) / 2);

export const scoreOfPoint = ({ longitude, latitude }: Point): number =>
  interleave(cellOf(longitude, MAX_LONGITUDE, FULL_COUNT), cellOf(latitude, MAX_LATITUDE, FULL_COUNT));

/** The middle of the score's cell. Any score has one, since ZADD may have set it. */
export function pointOfScore(score: number): Point {
  const bits = castToUnsignedBits(score);
  const high = Math.floor(bits / WORD) >>> 0;
  const low = bits >>> 0;
  return {
    longitude: middleOf(gather(high >>> 1) * 2 ** HALF_BITS + gather(low >>> 1), MAX_LONGITUDE),
    latitude: middleOf(gather(high) * 2 ** HALF_BITS + gather(low), MAX_LATITUDE),
  };
}

/** The standard geohash, whose grid reaches the poles. A score has no bits for its eleventh digit. */
export function geohashOf({ longitude, latitude }: Point): string {
  const column = cellOf(longitude, MAX_LONGITUDE, FULL_COUNT) % FULL_COUNT;
  const bits = interleave(column, cellOf(latitude, 90, FULL_COUNT));
  let text = '';
  for (let shift = FULL_DEPTH * 2 - 5; shift > 0; shift -= 5)
    text += GEOHASH_DIGITS[Math.floor(bits / 2 ** shift) % 32];
  return `${text}0`;
}
