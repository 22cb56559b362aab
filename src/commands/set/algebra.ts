import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { countedKeys, keyAt, keyRange } from '../../engine/key-specs.js';
import { gather, requireRoomForCopy, requireRoomForElements } from '../../engine/room.js';
import { error, set as setReply } from '../../protocol/reply.js';
import { Dict } from '../../store/dict.js';
import { SetValue } from '../../store/types/set/set.js';
import { ignore } from '../../support/async.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, nonNegativeArg } from '../kit/arguments.js';
import { type Bound, firstAndSmaller, least, total } from '../kit/bounds.js';
import { family, UNORDERED_OUTPUT } from '../kit/family.js';
import { asKind, read, storeResult } from '../kit/lookup.js';
import { keyCountArg } from '../kit/popping.js';

const NEGATIVE_LIMIT = error("LIMIT can't be negative");

/** Visits the members of the result. Only a union visits one twice. */
type Operation = (sets: SetValue[], visit: (member: Bytes) => void) => void;

function setsAt(client: Client, keys: Bytes[]): SetValue[] {
  // A key that is named twice gives one container, so that it is walked once.
  const byKey = new Dict<SetValue>();
  return keys.map((key) => {
    const set = asKind(read(client, key), SetValue) ?? new SetValue();
    if (byKey.find(key) < 0) byKey.append(key, set);
    return byKey.get(key)!;
  });
}

/** Visits the wanted members in the order of SMEMBERS, up to a limit, and gives their number. */
function select(
  set: SetValue,
  isWanted: (member: Bytes) => boolean,
  visit: (member: Bytes) => void,
  limit = set.size,
): number {
  const ascending = visit !== ignore && set.isIntegers ? set.toArray() : undefined;
  let count = 0;
  for (let at = 0; at < set.size && count < limit; at++) {
    const member = ascending?.[at] ?? set.keyAt(at);
    if (!isWanted(member)) continue;
    visit(member);
    count++;
  }
  return count;
}

function intersection(sets: SetValue[], visit: (member: Bytes) => void, limit?: number): number {
  const [smallest, ...others] = [...new Set(sets)].sort((left, right) => left.size - right.size);
  return select(smallest, (member) => others.every((other) => other.has(member)), visit, limit);
}

function allMembers(sets: SetValue[], visit: (member: Bytes) => void): void {
  for (const set of new Set(sets)) select(set, () => true, visit);
}

function difference([first, ...rest]: SetValue[], visit: (member: Bytes) => void): void {
  // Asking many small sets about each member would cost their number times its size, so those become one.
  const small = rest.filter((other) => other.size < first.size);
  const others =
    small.length > 2 ? [toSet(allMembers, small), ...rest.filter((other) => other.size >= first.size)] : rest;
  select(first, (member) => !others.some((other) => other.has(member)), visit);
}

function toSet(operation: Operation, sets: SetValue[]): SetValue {
  const result = new SetValue();
  operation(sets, (member) => result.add(member));
  return result;
}

/** Where Redis finds it cheaper, it copies the first set and removes the others, which shows in a small one's order. */
function isBuiltByRemoval([first, ...rest]: SetValue[]): boolean {
  const sizes = [first, ...rest].map(({ size }) => size).filter((size) => size > 0);
  return first.isPacked && Math.floor((first.size * sizes.length) / 2) > sizes.reduce((sum, size) => sum + size, 0);
}

function store(client: Client, operation: Operation, sets: SetValue[], bound: Bound): SetValue {
  requireRoomForCopy(client, [...new Set(sets)], bound);
  if (operation === difference && isBuiltByRemoval(sets)) {
    const result = toSet(allMembers, sets.slice(0, 1));
    for (const member of result.toArray()) if (sets.some((set, at) => at > 0 && set.has(member))) result.delete(member);
    return result;
  }
  const result = toSet(operation, sets);
  if (operation !== intersection || !result.isPacked || result.isIntegers) return result;
  // Redis does not sort the integers that lead a mixed intersection.
  const inOrder = new SetValue();
  inOrder.fixOrder();
  operation(sets, (member) => inOrder.add(member));
  return inOrder;
}

function list(client: Client, operation: Operation, sets: SetValue[], bound: Bound): Bytes[] {
  if (operation === allMembers || (operation === difference && (sets[0].isPacked || sets[0].isIntegers))) {
    const result = store(client, operation, sets, bound);
    requireRoomForElements(client, result, result.size);
    return result.toArray();
  }
  const members: Bytes[] = [];
  operation(sets, (member) => gather(client, members, member));
  return members;
}

function countIntersection(client: Client, args: Bytes[]): number {
  const rest = new ArgumentCursor(args, 2);
  const keyCount = keyCountArg(args[1]);
  if (keyCount > rest.remaining) throw error("Number of keys can't be greater than number of args");
  const keys = rest.take(keyCount);
  let limit = 0;
  while (rest.remaining > 0) {
    if (!rest.accept('limit')) throw SYNTAX_ERROR;
    limit = nonNegativeArg(rest.next(), NEGATIVE_LIMIT);
  }
  return intersection(setsAt(client, keys), ignore, limit || undefined);
}

const listingAndStoring = (
  name: string,
  operation: Operation,
  bound: Bound,
  targetFlags: string,
): CommandDeclaration[] => [
  {
    name,
    arity: -2,
    flags: 'readonly',
    tips: UNORDERED_OUTPUT,
    keys: [keyRange(1, -1, 'RO access')],
    run(client, args) {
      return setReply(list(client, operation, setsAt(client, args.slice(1)), bound));
    },
  },
  {
    name: `${name}store`,
    arity: -3,
    flags: 'write denyoom',
    keys: [keyAt(1, targetFlags), keyRange(2, -1, 'RO access')],
    revisions: [{ since: 'redis-7.2', keys: [keyAt(1, 'OW update'), keyRange(2, -1, 'RO access')] }],
    run(client, args) {
      const result = store(client, operation, setsAt(client, args.slice(2)), bound);
      return storeResult(client, args[1], result, 'set', `${name}store`, 1);
    },
  },
];

export const setAlgebraCommands: readonly CommandDeclaration[] = family('set', [
  ...listingAndStoring('sinter', intersection, least, 'RW update'),
  ...listingAndStoring('sunion', allMembers, total, 'OW update'),
  ...listingAndStoring('sdiff', difference, firstAndSmaller, 'OW update'),
  { name: 'sintercard', arity: -3, flags: 'readonly', keys: [countedKeys(1, 'RO access')], run: countIntersection },
]);
