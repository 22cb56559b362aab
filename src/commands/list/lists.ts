// The list commands that reach inside a list. Those that work at its ends are in queues.ts.

import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { NO_SUCH_KEY, SYNTAX_ERROR } from '../../engine/errors.js';
import { requireRoomForRange } from '../../engine/room.js';
import { error, OK, type Reply } from '../../protocol/reply.js';
import { ListValue } from '../../store/types/list/list.js';
import type { Bytes } from '../../support/bytes.js';
import { INT64_MAX, INT64_MIN, type Int64 } from '../../support/integers.js';
import { ArgumentCursor, int64Arg, integerArg, isKeyword, nonNegativeArg, rangedIntegerArg } from '../kit/arguments.js';
import { family, INSERTS, INSPECTS, READS, REMOVES, UPDATES } from '../kit/family.js';
import { find } from '../kit/lookup.js';

const ALL = Number.POSITIVE_INFINITY;
const ZERO_RANK = error(
  "RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
    'or use negative to start from the end of the list',
);
const NEGATIVE_COUNT = error("COUNT can't be negative");
const NEGATIVE_MAXLEN = error("MAXLEN can't be negative");

/** The index that an argument names, or undefined if it lies outside the list. */
function indexArg(arg: Bytes, { size }: ListValue): number | undefined {
  const index = integerArg(arg);
  if (index < -size || index >= size) return undefined;
  return index < 0 ? index + size : index;
}

const startOfRange = (start: number, size: number): number => (start < 0 ? Math.max(0, start + size) : start);
const endOfRange = (last: number, size: number): number => (last < 0 ? last + size + 1 : Math.min(last + 1, size));

/** The indexes of an element, from its `rank`th occurrence on. A negative rank searches from the tail. */
function indexesOf(list: ListValue, element: Bytes, rank: number, count: number, reach = ALL): number[] {
  const indexes: number[] = [];
  const { size } = list;
  let skips = Math.abs(rank) - 1;
  for (let step = 0, steps = Math.min(size, reach); step < steps && indexes.length < count; step++) {
    const index = rank > 0 ? step : size - 1 - step;
    if (list.holdsAt(index, element) && skips-- <= 0) indexes.push(index);
  }
  return indexes;
}

function range(client: Client, args: Bytes[]): Reply {
  const start = integerArg(args[2]);
  const last = integerArg(args[3]);
  const list = find(client, args[1], ListValue);
  if (list === undefined) return [];
  const from = startOfRange(start, list.size);
  const to = endOfRange(last, list.size);
  requireRoomForRange(client, list, from, to, (first, end) => list.slice(first, end));
  return from < to ? list.slice(from, to) : [];
}

function trim(client: Client, args: Bytes[]): Reply {
  const start = integerArg(args[2]);
  const last = integerArg(args[3]);
  const list = find(client, args[1], ListValue);
  if (list === undefined) return OK;
  const from = startOfRange(start, list.size);
  const to = Math.max(0, endOfRange(last, list.size));
  if (from === 0 && to === list.size) {
    // As in Redis, watchers and subscribers hear of it, although there is nothing to log.
    if (!client.engine.compat.idleTrimIsNoWrite) client.engine.unit.touch(client.dbIndex, args[1], 'write', client);
    client.announce(args[1], 'list', 'ltrim');
    return OK;
  }
  const removed = list.size - Math.max(0, to - from);
  list.removeRange(to, list.size);
  list.removeRange(0, Math.min(from, to));
  client.shrank(args[1], list, 'list', 'ltrim', removed);
  return OK;
}

function getAt(client: Client, args: Bytes[]): Reply {
  const list = find(client, args[1], ListValue);
  if (list === undefined) return null;
  const index = indexArg(args[2], list);
  return index === undefined ? null : list.at(index);
}

function setAt(client: Client, args: Bytes[]): Reply {
  const list = find(client, args[1], ListValue);
  if (list === undefined) throw NO_SUCH_KEY;
  const index = indexArg(args[2], list);
  if (index === undefined) throw error('index out of range');
  list.setAt(index, args[3]);
  client.changed(args[1], 'list', 'lset', 1);
  return OK;
}

function insert(client: Client, [, key, where, pivot, element]: Bytes[]): number {
  const isAfter = isKeyword(where, 'after');
  if (!isAfter && !isKeyword(where, 'before')) throw SYNTAX_ERROR;
  const list = find(client, key, ListValue);
  if (list === undefined) return 0;
  const [index] = indexesOf(list, pivot, 1, 1);
  if (index === undefined) return -1;
  list.insertAt(isAfter ? index + 1 : index, element);
  client.changed(key, 'list', 'linsert', 1);
  return list.size;
}

function remove(client: Client, args: Bytes[]): number {
  const count =
    client.engine.compat.negatableCounts && !client.isTrusted
      ? rangedIntegerArg(args[2], -INT64_MAX)
      : integerArg(args[2]);
  const list = find(client, args[1], ListValue);
  if (list === undefined) return 0;
  const indexes = indexesOf(list, args[3], count < 0 ? -1 : 1, Math.abs(count) || ALL);
  if (indexes.length === 0) return 0;
  for (const index of count < 0 ? indexes : indexes.reverse()) list.removeRange(index, index + 1);
  client.shrank(args[1], list, 'list', 'lrem', indexes.length);
  return indexes.length;
}

function positions(client: Client, args: Bytes[]): Reply {
  const rankArg = (arg: Bytes): Int64 =>
    client.engine.compat.negatableRanks ? rangedIntegerArg(arg, -INT64_MAX) : int64Arg(arg);
  let rank: Int64 = 1;
  let count: number | undefined;
  let reach = ALL;
  for (const rest = new ArgumentCursor(args, 3); rest.remaining > 0; ) {
    if (rest.accept('rank')) rank = rankArg(rest.next());
    else if (rest.accept('count')) count = nonNegativeArg(rest.next(), NEGATIVE_COUNT) || ALL;
    else if (rest.accept('maxlen')) reach = nonNegativeArg(rest.next(), NEGATIVE_MAXLEN) || ALL;
    else throw SYNTAX_ERROR;
    if (rank === 0) throw ZERO_RANK;
  }
  const list = find(client, args[1], ListValue);
  // Redis 7.0's negation of the lowest rank overflows: the search starts at the tail, and no COUNT is ever reached.
  if (rank === INT64_MIN) [rank, count] = [-1, count && ALL];
  const indexes = list === undefined ? [] : indexesOf(list, args[2], Number(rank), count ?? 1, reach);
  return count === undefined ? (indexes[0] ?? null) : indexes;
}

export const listCommands: readonly CommandDeclaration[] = family('list', [
  {
    name: 'llen',
    arity: 2,
    flags: 'readonly fast',
    keys: INSPECTS,
    run: (client, args) => find(client, args[1], ListValue)?.size ?? 0,
  },
  { name: 'lrange', arity: 4, flags: 'readonly', keys: READS, run: range },
  { name: 'lindex', arity: 3, flags: 'readonly quick', keys: READS, run: getAt },
  { name: 'lpos', arity: -3, flags: 'readonly', keys: READS, run: positions },
  { name: 'lset', arity: 4, flags: 'write denyoom quick', keys: UPDATES, run: setAt },
  { name: 'linsert', arity: 5, flags: 'write denyoom', keys: INSERTS, run: insert },
  { name: 'lrem', arity: 4, flags: 'write', keys: REMOVES, run: remove },
  { name: 'ltrim', arity: 4, flags: 'write', keys: REMOVES, run: trim },
]);
