import { type Bytes, lowerAscii } from '../support/bytes.js';
import { parseInt64 } from '../support/integers.js';

/** Where a command's keys stand among its arguments, in the terms of COMMAND INFO. */
export interface KeySpec {
  /** As COMMAND INFO names them, such as `RW`, `access`, `update`. */
  readonly flags: readonly string[];
  readonly begin:
    | { readonly type: 'index'; readonly index: number }
    | { readonly type: 'keyword'; readonly keyword: string; readonly startFrom: number }
    | { readonly type: 'unknown' };
  readonly find:
    | { readonly type: 'range'; readonly lastKey: number; readonly step: number; readonly limit: number }
    | { readonly type: 'keynum'; readonly step: number }
    | { readonly type: 'unknown' };
}

export interface KeyUse {
  /** The position in the arguments. */
  readonly index: number;
  readonly flags: readonly string[];
}

const wordsOf = (flags: string): string[] => flags.split(' ');

/** Keys from `index` on. `lastKey` counts from the first key, or, when negative, back from the last argument. */
export const keyRange = (index: number, lastKey: number, flags: string, step = 1): KeySpec => ({
  flags: wordsOf(flags),
  begin: { type: 'index', index },
  find: { type: 'range', lastKey, step, limit: 0 },
});

export const keyAt = (index: number, flags: string): KeySpec => keyRange(index, 0, flags);

/** A count at `index`, followed by that many keys, `step` arguments apart. */
export const countedKeys = (index: number, flags: string, step = 1): KeySpec => ({
  flags: wordsOf(flags),
  begin: { type: 'index', index },
  find: { type: 'keynum', step },
});

/** Keys after a keyword. With a `limit` of n, they are the first nth of the remaining arguments. */
export const keysAfter = (keyword: string, startFrom: number, flags: string, lastKey = 0, limit = 0): KeySpec => ({
  flags: wordsOf(flags),
  begin: { type: 'keyword', keyword, startFrom },
  find: { type: 'range', lastKey, step: 1, limit },
});

/** Keys that only the declaration's `findKeys` can locate. */
export const unknownKeys = (flags: string): KeySpec => ({
  flags: wordsOf(flags),
  begin: { type: 'unknown' },
  find: { type: 'unknown' },
});

/** The keys that the specs locate. If a count does not fit the arguments there are none, and the command fails. */
export function keysBySpecs(specs: readonly KeySpec[], args: readonly Bytes[]): KeyUse[] {
  const uses: KeyUse[] = [];
  for (const { begin, find, flags } of specs) {
    let first = beginningOf(begin, args);
    if (first <= 0 || find.type === 'unknown') continue;
    let last: number;
    if (find.type === 'keynum') last = first + 1 + (Number(parseInt64(args[first++] ?? '')) - 1) * find.step;
    else if (find.lastKey >= 0) last = first + find.lastKey;
    else if (find.limit === 0) last = args.length + find.lastKey;
    else last = first + Math.floor((args.length - first) / find.limit) + find.lastKey;
    if (find.type === 'keynum' && !(last >= first && last < args.length)) return [];
    if (last >= args.length) continue;
    for (let index = first; index <= last; index += find.step) uses.push({ index, flags });
  }
  return uses;
}

function beginningOf(begin: KeySpec['begin'], args: readonly Bytes[]): number {
  if (begin.type !== 'keyword') return begin.type === 'index' ? begin.index : 0;
  const keyword = lowerAscii(begin.keyword);
  const isKeyword = (arg: Bytes, index: number): boolean =>
    index >= begin.startFrom && index < args.length - 1 && lowerAscii(arg) === keyword;
  return args.findIndex(isKeyword) + 1;
}

/** The keys of a command's first spec, found with no allocation. It is a hint: the request may be wrong in any way. */
export class LikelyKeys {
  readonly firstKey: number = 0;
  readonly keyStep: number = 1;
  private readonly isCounted: boolean = false;
  /** As in a range. */
  private readonly lastKey: number = 0;

  constructor(spec: KeySpec | undefined) {
    if (spec?.begin.type !== 'index') return;
    this.isCounted = spec.find.type === 'keynum';
    this.firstKey = spec.begin.index + (this.isCounted ? 1 : 0);
    if (spec.find.type !== 'range') return;
    this.keyStep = spec.find.step;
    this.lastKey = spec.find.lastKey;
  }

  /** The position after the last key. */
  endIn(args: readonly Bytes[]): number {
    const { firstKey, lastKey } = this;
    if (firstKey === 0 || firstKey >= args.length) return 0;
    if (lastKey < 0) return args.length + lastKey + 1;
    return Math.min(
      args.length,
      firstKey + (this.isCounted ? Number(parseInt64(args[firstKey - 1]) ?? 0) : lastKey + 1),
    );
  }
}
