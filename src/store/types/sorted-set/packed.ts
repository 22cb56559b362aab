// A small sorted set: its body holds each member and then its score, in the order of ranks.
import type { Bytes } from '../../../support/bytes.js';
import type { Body } from '../../memory/body.js';
import { comparePacked, moveBytes, packedBytes, readPacked, skipPacked, writePacked } from '../../memory/packing.js';
import { seekEntry } from '../entries.js';
import { SCORE_BYTES } from './order.js';

export const entryBytes = (member: Bytes): number => packedBytes(member.length) + SCORE_BYTES;

export const packedScoreAt = (body: Body, rank: number): number =>
  body.view.getFloat64(skipPacked(body.bytes, seekEntry(body, rank, SCORE_BYTES)), true);

/** How many entries sort before the pair. The cursor goes to the first that does not. */
export function seekPair(body: Body, score: number, member: Bytes): number {
  const { bytes, view, start, count } = body;
  let rank = 0;
  let at = start;
  for (; rank < count; rank++) {
    const scoreAt = skipPacked(bytes, at);
    const held = view.getFloat64(scoreAt, true);
    if (held > score || (held === score && comparePacked(bytes, at, member) >= 0)) break;
    at = scoreAt + SCORE_BYTES;
  }
  body.cursorIndex = rank;
  body.cursorOffset = at - start;
  return rank;
}

export function collectPacked(body: Body, start: number, end: number, members: Bytes[], scores?: number[]): void {
  const { bytes, view } = body;
  for (let rank = start, at = seekEntry(body, start, SCORE_BYTES); rank < end; rank++, at += SCORE_BYTES) {
    members.push(readPacked(bytes, at));
    at = skipPacked(bytes, at);
    scores?.push(view.getFloat64(at, true));
  }
}

function writeEntry(body: Body, at: number, member: Bytes, score: number): void {
  body.view.setFloat64(writePacked(body.bytes, at, member), score, true);
}

export function insertPacked(body: Body, member: Bytes, score: number): void {
  seekPair(body, score, member);
  writeEntry(body, body.splice(body.cursorOffset, 0, entryBytes(member), 1), member, score);
}

/** The entries between its old and new place close up, so the record keeps its length and its block. */
export function movePacked(body: Body, rank: number, member: Bytes, score: number): void {
  const length = entryBytes(member);
  const from = seekEntry(body, rank, SCORE_BYTES) - body.start;
  seekPair(body, score, member);
  const to = body.cursorOffset > from ? body.cursorOffset - length : body.cursorOffset;
  const passedBytes = Math.abs(to - from);
  body.rewind();
  const at = body.splice(Math.min(from, to), passedBytes + length, passedBytes + length, 0);
  if (to > from) moveBytes(body.bytes, at + length, at, passedBytes);
  else moveBytes(body.bytes, at, at + length, passedBytes);
  writeEntry(body, body.start + to, member, score);
}
