import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { countedKeys, keyAt, keyRange } from '../../engine/key-specs.js';
import { REFERENCE_BYTES, requireRoom } from '../../engine/room.js';
import { error, set as setReply } from '../../protocol/reply.js';
import { Dict } from '../../store/dict.js';
import { inListingOrder, SetValue } from '../../store/types/set/set.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, nonNegativeArg } from '../kit/arguments.js';
import { type Bound, firstAndSmaller, least, total } from '../kit/bounds.js';
import { family, UNORDERED_OUTPUT } from '../kit/family.js';
import { asKind, read, storeResult } from '../kit/lookup.js';
import { keyCountArg } from '../kit/popping.js';

const NEGATIVE_LIMIT = error("LIMIT can't be negative");

/** Gives members that are all different: as a new set where it needs one to tell, or else as a list. */
type Operation = (sets: SetValue[]) => SetValue | Bytes[];

/** A member of a new set: the string is shared, and its slot, its index entry and its place in a reply are new. */
const MEMBER_BYTES = 2 * REFERENCE_BYTES;

function setsAt(client: Client, keys: Bytes[], bound: Bound): SetValue[] {
  // A key that is named twice gives one container, so that it is walked once.
  const byKey = new Dict<SetValue>();
  const sets = keys.map((key) => {
    const set = asKind(read(client, key), SetValue) ?? new SetValue();
    if (byKey.find(key) < 0) byKey.append(key, set);
    return byKey.get(key)!;
  });
  requireRoom(client, bound([...new Set(sets)].map(({ size }) => size)), MEMBER_BYTES);
  return sets;
}

function select(set: SetValue, isWanted: (member: Bytes) => boolean, limit = set.size): Bytes[] {
  const selected: Bytes[] = [];
  for (let at = 0; at < set.size && selected.length < limit; at++) {
    const member = set.keyAt(at);
    if (isWanted(member)) selected.push(member);
  }
  return selected;
}

function intersection(sets: SetValue[], limit?: number): Bytes[] {
  const [smallest, ...others] = [...new Set(sets)].sort((left, right) => left.size - right.size);
  return select(smallest, (member) => others.every((other) => other.has(member)), limit);
}

function union(sets: SetValue[]): SetValue {
  const result = new SetValue();
  for (const set of new Set(sets)) for (let at = 0; at < set.size; at++) result.add(set.keyAt(at));
  return result;
}

function difference([first, ...rest]: SetValue[]): Bytes[] {
  // Asking many small sets about each member would cost their number times its size, so those become one.
  const small = rest.filter((other) => other.size < first.size);
  const others = small.length > 2 ? [union(small), ...rest.filter((other) => other.size >= first.size)] : rest;
  return select(first, (member) => !others.some((other) => other.has(member)));
}

function toSet(members: Bytes[]): SetValue {
  const set = new SetValue();
  for (const member of members) set.add(member);
  return set;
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
  const sets = setsAt(client, keys, (sizes) => Math.min(least(sizes), limit || Number.POSITIVE_INFINITY));
  return intersection(sets, limit || undefined).length;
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
      const result = operation(setsAt(client, args.slice(1), bound));
      return setReply(Array.isArray(result) ? inListingOrder(result) : result.toArray());
    },
  },
  {
    name: `${name}store`,
    arity: -3,
    flags: 'write denyoom',
    keys: [keyAt(1, targetFlags), keyRange(2, -1, 'RO access')],
    run(client, args) {
      const result = operation(setsAt(client, args.slice(2), bound));
      return storeResult(client, args[1], Array.isArray(result) ? toSet(result) : result, 'set', `${name}store`, 1);
    },
  },
];

export const setAlgebraCommands: readonly CommandDeclaration[] = family('set', [
  ...listingAndStoring('sinter', intersection, least, 'RW update'),
  ...listingAndStoring('sunion', union, total, 'OW update'),
  ...listingAndStoring('sdiff', difference, firstAndSmaller, 'OW update'),
  { name: 'sintercard', arity: -3, flags: 'readonly', keys: [countedKeys(1, 'RO access')], run: countIntersection },
]);
