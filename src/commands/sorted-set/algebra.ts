import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { countedKeys } from '../../engine/key-specs.js';
import { ENTRY_BYTES, requireRoomForCopy, requireRoomForElements, STRING_BYTES } from '../../engine/room.js';
import { error } from '../../protocol/reply.js';
import { SetValue } from '../../store/types/set/set.js';
import { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import type { Value } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, doubleArg, integerArg, nonNegativeArg } from '../kit/arguments.js';
import { type Bound, firstAndSmaller, least, total } from '../kit/bounds.js';
import { family, OVERWRITES } from '../kit/family.js';
import { logResult } from '../kit/log-result.js';
import { asKind, read, storeResult } from '../kit/lookup.js';
import { withScoresReply } from './replies.js';

const BAD_WEIGHT = error('weight value is not a float');
const BAD_LIMIT = error("LIMIT can't be negative");

/** Infinity less infinity, and infinity times zero, count as 0. */
const orZero = (score: number): number => (Number.isNaN(score) ? 0 : score);

type Aggregate = (held: number, next: number) => number;

const sum: Aggregate = (held, next) => orZero(held + next);
// A NaN, from a weight of 0 on an infinite score, never wins.
const AGGREGATES = new Map<string, Aggregate>([
  ['sum', sum],
  ['min', (held, next) => (Number.isNaN(next) || next >= held ? held : next)],
  ['max', (held, next) => (Number.isNaN(next) || next <= held ? held : next)],
]);

/** A sorted set, a set (whose members all score 1) or a missing key, by position. */
class Source {
  weight = 1;
  /** Every member scores 1, as in a set. */
  isCounted = false;
  readonly members: SetValue | SortedSetValue;

  constructor(value: Value | undefined) {
    this.members = value instanceof SetValue ? value : (asKind(value, SortedSetValue) ?? new SetValue());
  }

  scoreAt(position: number): number {
    return this.weight * (this.isCounted || this.members instanceof SetValue ? 1 : this.members.scoreAt(position));
  }
}

interface Query {
  /** It has AGGREGATE COUNT, which older servers refuse even where a later AGGREGATE replaces it. */
  namesCount?: boolean;
  readonly sources: Source[];
  aggregate: Aggregate;
  withScores: boolean;
  limit: number;
}

/** Adds its entries to an empty set. */
type Operation = (query: Query, result: SortedSetValue) => void;

/** `options` names those that the command takes. */
function readQuery(client: Client, args: Bytes[], start: number, options: readonly string[]): Query {
  const cursor = new ArgumentCursor(args, start);
  const keyCount = integerArg(cursor.next());
  if (keyCount < 1) throw error(`at least 1 input key is needed for '${client.command!.name}' command`);
  const sources = cursor.take(keyCount).map((key) => new Source(read(client, key)));
  const query: Query = { sources, aggregate: sum, withScores: false, limit: Infinity };
  while (cursor.remaining > 0) {
    const keyword = cursor.keyword();
    if (!options.includes(keyword)) throw SYNTAX_ERROR;
    if (keyword === 'withscores') query.withScores = true;
    else if (keyword === 'limit') query.limit = nonNegativeArg(cursor.next(), BAD_LIMIT) || Infinity;
    else if (keyword === 'aggregate') readAggregate(client, query, cursor.keyword());
    else
      for (const [at, weight] of cursor.take(keyCount).entries())
        sources[at].weight = doubleArg(client, weight, BAD_WEIGHT);
  }
  return query;
}

function readAggregate(client: Client, query: Query, name: string): void {
  const isCounted = name === 'count' && client.knows('aggregateCount');
  const aggregate = isCounted ? sum : AGGREGATES.get(name);
  if (aggregate === undefined) throw SYNTAX_ERROR;
  query.aggregate = aggregate;
  query.namesCount ||= isCounted;
  for (const source of query.sources) source.isCounted = isCounted;
}

/** Scores are combined in this order, which shows in the rounding of a sum. */
const smallestFirst = (sources: Source[]): Source[] =>
  sources.sort((left, right) => left.members.size - right.members.size);

function union({ sources, aggregate }: Query, result: SortedSetValue): void {
  for (const source of smallestFirst(sources)) {
    for (let at = 0; at < source.members.size; at++) {
      const member = source.members.keyAt(at);
      const score = orZero(source.scoreAt(at));
      const position = result.find(member);
      if (position < 0) result.add(member, score);
      else result.moveAt(position, member, aggregate(result.scoreAt(position), score));
    }
  }
}

/** Gives the number of entries, so it needs no result. */
function intersection({ sources, aggregate, limit }: Query, result?: SortedSetValue): number {
  const [smallest] = smallestFirst(sources);
  let count = 0;
  for (let at = 0; at < smallest.members.size && count < limit; at++) {
    const member = smallest.members.keyAt(at);
    let score = orZero(smallest.scoreAt(at));
    let which = 1;
    for (; which < sources.length; which++) {
      const position = sources[which].members.find(member);
      if (position < 0) break;
      score = aggregate(score, sources[which].scoreAt(position));
    }
    if (which < sources.length) continue;
    result?.add(member, score);
    count++;
  }
  return count;
}

/** Each other source is walked or probed, whichever is less work. */
function difference({ sources }: Query, result: SortedSetValue): void {
  const [first] = sources;
  const { size } = first.members;
  const isGone = new Uint8Array(size);
  for (const { members: other } of sources.slice(1)) {
    for (let at = 0; at < Math.min(size, other.size); at++) {
      if (other.size < size) {
        const position = first.members.find(other.keyAt(at));
        if (position >= 0) isGone[position] = 1;
      } else if (isGone[at] === 0 && other.find(first.members.keyAt(at)) >= 0) isGone[at] = 1;
    }
  }
  for (let at = 0; at < size; at++) if (isGone[at] === 0) result.add(first.members.keyAt(at), first.scoreAt(at));
}

const SOURCES = [countedKeys(1, 'RO access')];
const TARGET_AND_SOURCES = [...OVERWRITES, countedKeys(2, 'RO access')];

/** The command that answers with the result, and the one that stores it. */
function commandPair(name: string, operate: Operation, bound: Bound, options: readonly string[]): CommandDeclaration[] {
  const storeName = `${name}store`;
  const listOptions = [...options, 'withscores'];
  const compute = (client: Client, query: Query): SortedSetValue => {
    requireRoomForCopy(
      client,
      query.sources.map(({ members }) => members),
      bound,
    );
    const result = SortedSetValue.outgrown();
    operate(query, result);
    return result;
  };
  const list: Handler = (client, args) => {
    const query = readQuery(client, args, 1, listOptions);
    const result = compute(client, query);
    requireRoomForElements(client, result, result.size, query.withScores ? ENTRY_BYTES : STRING_BYTES);
    return query.withScores ? withScoresReply(client, result.entries()) : result.members();
  };
  const store: Handler = (client, args) => {
    const query = readQuery(client, args, 2, options);
    const size = storeResult(client, args[1], compute(client, query).compacted(), 'zset', storeName, 1);
    if (query.namesCount) logResult(client, args[1]);
    return size;
  };
  return [
    { name, arity: -3, flags: 'readonly', keys: SOURCES, run: list },
    { name: storeName, arity: -4, flags: 'write denyoom', keys: TARGET_AND_SOURCES, run: store },
  ];
}

export const sortedSetAlgebraCommands: readonly CommandDeclaration[] = family('sortedset', [
  ...commandPair('zunion', union, total, ['weights', 'aggregate']),
  ...commandPair('zinter', intersection, least, ['weights', 'aggregate']),
  ...commandPair('zdiff', difference, firstAndSmaller, []),
  {
    name: 'zintercard',
    arity: -3,
    flags: 'readonly',
    keys: SOURCES,
    run: (client, args) => intersection(readQuery(client, args, 1, ['limit'])),
  },
]);
