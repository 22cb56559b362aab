import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { keyAt } from '../../engine/key-specs.js';
import { ENTRY_BYTES, requireRoomForCopy, requireRoomForRange, STRING_BYTES } from '../../engine/room.js';
import { error } from '../../protocol/reply.js';
import { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, integerArg } from '../kit/arguments.js';
import { family, OVERWRITES, READS, REMOVES } from '../kit/family.js';
import { asKind, find, read, storeResult } from '../kit/lookup.js';
import { type Interval, type IntervalKind, LexInterval, RankInterval, ScoreInterval, type Span } from './intervals.js';
import { reversed, withScoresReply } from './replies.js';

const NO_LIMIT = -1;

/** The bounds and options of ZRANGE and its relatives. */
class RangeQuery {
  withScores = false;
  readonly isReversed: boolean;
  private offset = 0;
  private limit = NO_LIMIT;
  private readonly interval: Interval;

  /** The bounds stand at `boundsAt`. What the command's name does not fix, its options may choose. */
  constructor(
    client: Client,
    args: Bytes[],
    boundsAt: number,
    allowsScores: boolean,
    fixedKind?: IntervalKind,
    isFixedReversed?: boolean,
  ) {
    let kind = fixedKind;
    let isReversed = isFixedReversed;
    for (const cursor = new ArgumentCursor(args, boundsAt + 2); cursor.remaining > 0; ) {
      const keyword = cursor.keyword();
      if (keyword === 'withscores' && allowsScores) this.withScores = true;
      else if (keyword === 'limit' && cursor.remaining >= 2) {
        this.offset = integerArg(cursor.next());
        this.limit = integerArg(cursor.next());
      } else if (keyword === 'rev' && isReversed === undefined) isReversed = true;
      else if (keyword === 'byscore' && kind === undefined) kind = ScoreInterval;
      else if (keyword === 'bylex' && kind === undefined) kind = LexInterval;
      else throw SYNTAX_ERROR;
    }
    kind ??= RankInterval;
    if (kind === RankInterval) {
      if (this.limit !== NO_LIMIT) {
        throw error('syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX');
      }
      this.offset = 0;
    }
    if (this.withScores && kind === LexInterval) {
      throw error('syntax error, WITHSCORES not supported in combination with BYLEX');
    }
    this.isReversed = isReversed === true;
    const swap = this.isReversed && kind !== RankInterval ? 1 : 0;
    this.interval = new kind(args[boundsAt + swap], args[boundsAt + 1 - swap], client);
  }

  spanIn(zset: SortedSetValue): Span {
    const span = this.interval.spanIn(zset, this.isReversed);
    const length = span.end - span.start;
    const skipped = this.offset < 0 ? length : Math.min(this.offset, length);
    const kept = this.limit < 0 ? length - skipped : Math.min(this.limit, length - skipped);
    span.start = this.isReversed ? span.end - skipped - kept : span.start + skipped;
    span.end = span.start + kept;
    return span;
  }
}

const listing =
  (kind?: IntervalKind, isReversed?: boolean): Handler =>
  (client, args) => {
    const query = new RangeQuery(client, args, 2, true, kind, isReversed);
    const zset = find(client, args[1], SortedSetValue);
    if (zset === undefined) return [];
    const { start, end } = query.spanIn(zset);
    const elementBytes = query.withScores ? ENTRY_BYTES : STRING_BYTES;
    requireRoomForRange(client, zset, start, end, (from, to) => zset.members(from, to), elementBytes);
    if (!query.withScores) return query.isReversed ? zset.members(start, end).reverse() : zset.members(start, end);
    const entries = zset.entries(start, end);
    return withScoresReply(client, query.isReversed ? reversed(entries) : entries);
  };

function storeRange(client: Client, args: Bytes[]): number {
  const query = new RangeQuery(client, args, 3, false);
  const source = asKind(read(client, args[2]), SortedSetValue);
  const { start, end } = source === undefined ? { start: 0, end: 0 } : query.spanIn(source);
  if (source !== undefined) requireRoomForCopy(client, [source], () => end - start);
  const result = source?.copyRange(start, end) ?? new SortedSetValue();
  return storeResult(client, args[1], result, 'zset', 'zrangestore', 1);
}

const counting =
  (kind: IntervalKind): Handler =>
  (client, args) => {
    const interval = new kind(args[2], args[3], client);
    const zset = find(client, args[1], SortedSetValue);
    if (zset === undefined) return 0;
    const { start, end } = interval.spanIn(zset, false);
    return end - start;
  };

function removal(name: string, kind: IntervalKind): CommandDeclaration {
  const run: Handler = (client, args) => {
    const interval = new kind(args[2], args[3], client);
    const zset = find(client, args[1], SortedSetValue);
    if (zset === undefined) return 0;
    const { start, end } = interval.spanIn(zset, false);
    if (start === end) return 0;
    zset.removeRange(start, end);
    client.shrank(args[1], zset, 'zset', name, end - start);
    return end - start;
  };
  return { name, arity: 4, flags: 'write', keys: REMOVES, run };
}

const LISTS = { arity: -4, flags: 'readonly', keys: READS };
const COUNTS = { arity: 4, flags: 'readonly fast', keys: READS };

export const sortedSetRangeCommands: readonly CommandDeclaration[] = family('sortedset', [
  { name: 'zrange', ...LISTS, run: listing() },
  { name: 'zrevrange', ...LISTS, run: listing(RankInterval, true) },
  { name: 'zrangebyscore', ...LISTS, run: listing(ScoreInterval, false) },
  { name: 'zrevrangebyscore', ...LISTS, run: listing(ScoreInterval, true) },
  { name: 'zrangebylex', ...LISTS, run: listing(LexInterval, false) },
  { name: 'zrevrangebylex', ...LISTS, run: listing(LexInterval, true) },
  {
    name: 'zrangestore',
    arity: -5,
    flags: 'write denyoom',
    keys: [...OVERWRITES, keyAt(2, 'RO access')],
    run: storeRange,
  },
  { name: 'zcount', ...COUNTS, run: counting(ScoreInterval) },
  { name: 'zlexcount', ...COUNTS, run: counting(LexInterval) },
  removal('zremrangebyrank', RankInterval),
  removal('zremrangebyscore', ScoreInterval),
  removal('zremrangebylex', LexInterval),
]);
