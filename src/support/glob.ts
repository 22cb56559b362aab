import { STAR } from './ascii.js';
import { type Bytes, lowerAscii } from './bytes.js';

/** Redis's glob patterns: `*`, `?`, `[a-z]`, `[^a]` and backslash. It takes O(pattern x text) at worst. */
export function matchesGlob(pattern: Bytes, text: Bytes, ignoresCase = false): boolean {
  if (ignoresCase) return matchesGlob(lowerAscii(pattern), lowerAscii(text));
  // As in Redis, not even a star matches the empty string. Callers treat a lone star as "everything" themselves.
  if (text === '') return pattern === '';
  let patternAt = 0;
  let textAt = 0;
  // Only the last star ever needs to take more.
  let afterStar = -1;
  let starTextAt = 0;
  while (textAt < text.length) {
    if (pattern.charCodeAt(patternAt) === STAR) {
      afterStar = ++patternAt;
      if (afterStar === pattern.length) return true;
      starTextAt = textAt;
      continue;
    }
    patternAt = patternAt < pattern.length ? afterMatchOfOne(pattern, patternAt, text[textAt]) : -1;
    if (patternAt >= 0) textAt++;
    else if (afterStar < 0) return false;
    else {
      patternAt = afterStar;
      textAt = ++starTextAt;
    }
  }
  while (pattern.charCodeAt(patternAt) === STAR) patternAt++;
  return patternAt >= pattern.length;
}

/** Where the pattern goes on if its element at `at` matches the character, or else -1. */
function afterMatchOfOne(pattern: Bytes, at: number, character: string): number {
  if (pattern[at] === '?') return at + 1;
  if (pattern[at] === '[') return afterMatchOfClass(pattern, at + 1, character);
  const literalAt = pattern[at] === '\\' && at + 1 < pattern.length ? at + 1 : at;
  return pattern[literalAt] === character ? literalAt + 1 : -1;
}

/** Ranges compare C's `char`, which is signed on x86-64: the bytes from 128 come before 0. */
const signedByte = (character: string): number => (character.charCodeAt(0) << 24) >> 24;

function afterMatchOfClass(pattern: Bytes, start: number, character: string): number {
  const isNegated = pattern[start] === '^';
  let isMember = false;
  let at = isNegated ? start + 1 : start;
  for (; at < pattern.length && pattern[at] !== ']'; at++) {
    if (pattern[at] === '\\' && at + 1 < pattern.length) at++;
    else if (pattern[at + 1] === '-' && at + 2 < pattern.length) {
      const from = signedByte(pattern[at]);
      const to = signedByte(pattern[at + 2]);
      const byte = signedByte(character);
      if (byte >= Math.min(from, to) && byte <= Math.max(from, to)) isMember = true;
      at += 2;
      continue;
    }
    if (pattern[at] === character) isMember = true;
  }
  return isMember === isNegated ? -1 : Math.min(at + 1, pattern.length);
}
