// The three ways to name a part of a sorted set. Each comes down to a span of ranks.
import type { Client } from '../../engine/client.js';
import { error } from '../../protocol/reply.js';
import type { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import type { Bytes } from '../../support/bytes.js';
import { parseDouble } from '../../support/float-text.js';
import { integerArg, isRefusedAsHexadecimal } from '../kit/arguments.js';

const BAD_SCORE_BOUND = error('min or max is not a float');
const BAD_LEX_BOUND = error('min or max not valid string range item');
const LEADING_SPACE = /^[ \t-\r]+/;
/** Sorts after every member, since no byte is that large. */
const AFTER_ALL_MEMBERS = '\u0100';

/** The ranks from `start` up to, but not including, `end`, which is never the smaller. */
export interface Span {
  start: number;
  end: number;
}

export interface Interval {
  spanIn(zset: SortedSetValue, isReversed: boolean): Span;
}

/** Reads the two bounds, and throws if one is malformed. */
export type IntervalKind = new (min: Bytes, max: Bytes, client: Client) => Interval;

const span = (start: number, end: number): Span => (start < end ? { start, end } : { start: 0, end: 0 });

export class RankInterval implements Interval {
  private readonly first: number;
  private readonly last: number;

  constructor(first: Bytes, last: Bytes) {
    this.first = integerArg(first);
    this.last = integerArg(last);
  }

  spanIn({ size }: SortedSetValue, isReversed: boolean): Span {
    const start = this.first < 0 ? Math.max(0, size + this.first) : this.first;
    const end = Math.min(size, (this.last < 0 ? size + this.last : this.last) + 1);
    return isReversed ? span(size - end, size - start) : span(start, end);
  }
}

/** Looser than a score: it may be empty, start with spaces, or overflow. */
function scoreBound(client: Client, arg: Bytes): number {
  if (arg === '-inf') return -Infinity;
  if (arg === '+inf') return Infinity;
  const start = arg[0] === '(' ? 1 : 0;
  if (start === arg.length) return 0;
  let score = parseDouble(arg, start);
  if (score === undefined && (!client.engine.compat.decimalDoubles || client.isTrusted)) {
    score = parseDouble(arg.slice(start).replace(LEADING_SPACE, ''));
  }
  if (score === undefined || isRefusedAsHexadecimal(client, arg) || Number.isNaN(score)) throw BAD_SCORE_BOUND;
  return score;
}

export class ScoreInterval implements Interval {
  private readonly min: number;
  private readonly max: number;
  private readonly excludesMin: boolean;
  private readonly excludesMax: boolean;

  constructor(min: Bytes, max: Bytes, client: Client) {
    this.min = scoreBound(client, min);
    this.max = scoreBound(client, max);
    this.excludesMin = min[0] === '(';
    this.excludesMax = max[0] === '(';
  }

  spanIn(zset: SortedSetValue): Span {
    return span(zset.countBelow(this.min, this.excludesMin), zset.countBelow(this.max, !this.excludesMax));
  }
}

/** The smallest string that lies past the bound. `skipMark` is the bracket with which the member itself does not. */
function lexThreshold(arg: Bytes, skipMark: string): Bytes {
  if (arg === '-') return '';
  if (arg === '+') return AFTER_ALL_MEMBERS;
  if (arg[0] !== '(' && arg[0] !== '[') throw BAD_LEX_BOUND;
  return arg[0] === skipMark ? `${arg.slice(1)}\0` : arg.slice(1);
}

export class LexInterval implements Interval {
  private readonly from: Bytes;
  private readonly until: Bytes;

  constructor(min: Bytes, max: Bytes) {
    this.from = lexThreshold(min, '(');
    this.until = lexThreshold(max, '[');
  }

  spanIn(zset: SortedSetValue, isReversed: boolean): Span {
    if (this.from >= this.until) return span(0, 0);
    const [score] = zset.entries(0, 1).scores;
    if (zset.isCompact && zset.countBelow(score, true) < zset.size) return this.runIn(zset.members(), isReversed);
    return span(this.rankOf(zset, score, this.from), this.rankOf(zset, score, this.until));
  }

  private rankOf(zset: SortedSetValue, score: number, threshold: Bytes): number {
    return threshold === AFTER_ALL_MEMBERS ? zset.size : zset.rankOf(score, threshold);
  }

  /** With unequal scores the answer is unspecified. For a compact set, Redis's is the first run that it comes to. */
  private runIn(members: Bytes[], isReversed: boolean): Span {
    const { from, until } = this;
    if (members[members.length - 1] < from || members[0] >= until) return span(0, 0);
    let start = isReversed
      ? members.findLastIndex((member) => member < until) + 1
      : members.findIndex((member) => member >= from);
    let end = start;
    if (isReversed) while (start > 0 && members[start - 1] >= from) start--;
    else while (end < members.length && members[end] < until) end++;
    return span(start, end);
  }
}
