import type { Bytes } from '../../support/bytes.js';

/** For each byte, 1 if it is a member. Never written to once built. */
export type ByteSet = Uint8Array;

/** The members of `%a`, `%c` and so on in the C locale, as pairs of first and last byte. */
const CLASS_RANGES: ReadonlyMap<string, string> = new Map([
  ['a', 'AZaz'],
  ['c', '\x00\x1f\x7f\x7f'],
  ['d', '09'],
  ['l', 'az'],
  ['p', '!/:@[`{~'],
  ['s', '\t\r  '],
  ['u', 'AZ'],
  ['w', '09AZaz'],
  ['x', '09AFaf'],
  ['z', '\0\0'],
]);

const singleSets: ByteSet[] = [];
const classSets: ByteSet[] = [];

export const ANY_BYTE: ByteSet = new Uint8Array(256).fill(1);

export const NO_BYTE: ByteSet = new Uint8Array(256);

export function areDisjoint(first: ByteSet, second: ByteSet): boolean {
  for (let code = 0; code < 256; code++) if ((first[code] & second[code]) === 1) return false;
  return true;
}

export function singleSet(code: number): ByteSet {
  singleSets[code] ??= new Uint8Array(256).fill(1, code, code + 1);
  return singleSets[code];
}

const complement = (set: ByteSet): ByteSet => set.map((member) => member ^ 1);

/** What `%` and this character stand for, or undefined if the character only stands for itself. */
export function classSet(letter: Bytes): ByteSet | undefined {
  const lower = letter.toLowerCase();
  const ranges = CLASS_RANGES.get(lower);
  if (ranges === undefined) return undefined;
  const code = letter.charCodeAt(0);
  if (classSets[code] === undefined) {
    const set = new Uint8Array(256);
    for (let at = 0; at < ranges.length; at += 2) set.fill(1, ranges.charCodeAt(at), ranges.charCodeAt(at + 1) + 1);
    classSets[code] = letter === lower ? set : complement(set);
  }
  return classSets[code];
}

/** The position of the `]` that closes the bracket at `open`, or -1. A `]` that comes first is a member. */
export function closingBracket(source: Bytes, open: number): number {
  let at = source[open + 1] === '^' ? open + 2 : open + 1;
  while (at < source.length) {
    at += source[at] === '%' ? 2 : 1;
    if (source[at] === ']') return at;
  }
  return -1;
}

export function bracketSet(source: Bytes, open: number, close: number): ByteSet {
  const isNegated = source[open + 1] === '^';
  const set = new Uint8Array(256);
  const classes = new Set<ByteSet>();
  for (let at = isNegated ? open + 2 : open + 1; at < close; at++) {
    if (source[at] === '%') {
      const members = classSet(source[++at]);
      if (members === undefined) set[source.charCodeAt(at)] = 1;
      else classes.add(members);
    } else if (source[at + 1] === '-' && at + 2 < close) {
      set.fill(1, source.charCodeAt(at), source.charCodeAt(at + 2) + 1);
      at += 2;
    } else set[source.charCodeAt(at)] = 1;
  }
  for (const members of classes) for (let code = 0; code < 256; code++) set[code] |= members[code];
  return isNegated ? complement(set) : set;
}
