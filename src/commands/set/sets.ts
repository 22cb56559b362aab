import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { requireRoomForElements } from '../../engine/room.js';
import { type Reply, set as setReply } from '../../protocol/reply.js';
import { SetValue } from '../../store/types/set/set.js';
import type { Bytes } from '../../support/bytes.js';
import { nonNegativeArg } from '../kit/arguments.js';
import { deleteAndLog } from '../kit/expiry.js';
import {
  DRAWS,
  family,
  INSERTS,
  INSPECTS,
  isLogging,
  MOVES,
  RANDOM_OUTPUT,
  READS,
  REMOVES,
  TAKES,
  UNORDERED_OUTPUT,
} from '../kit/family.js';
import { create, deleteNamed, find, findOrCreate } from '../kit/lookup.js';
import { randomPosition, sampleArgs, samplePositions } from '../kit/sampling.js';
import { scanCollection } from '../kit/scanning.js';

function addMembers(client: Client, args: Bytes[]): number {
  const set = findOrCreate(client, args[1], SetValue);
  let added = 0;
  for (let at = 2; at < args.length; at++) if (set.add(args[at])) added++;
  if (added > 0) client.changed(args[1], 'set', 'sadd', added);
  return added;
}

const removeMembers = (client: Client, args: Bytes[]): number => deleteNamed(client, args, SetValue, 'set', 'srem');

function moveMember(client: Client, [, from, to, member]: Bytes[]): number {
  const source = find(client, from, SetValue);
  if (source === undefined) return 0;
  const target = find(client, to, SetValue);
  if (from === to) return source.has(member) ? 1 : 0;
  if (!source.delete(member)) return 0;
  client.shrank(from, source, 'set', 'srem', 1);
  if ((target ?? create(client, to, SetValue)).add(member)) client.changed(to, 'set', 'sadd', 1);
  return 1;
}

function takeRandom(client: Client, set: SetValue): Bytes {
  const position = randomPosition(client, set.size);
  const member = set.keyAt(position);
  set.removeAt(position);
  return member;
}

function popOne(client: Client, key: Bytes): Reply {
  const set = find(client, key, SetValue);
  if (set === undefined) return null;
  const member = takeRandom(client, set);
  client.shrank(key, set, 'set', 'spop', 1);
  if (isLogging(client)) client.propagate(['SREM', key, member]);
  return member;
}

function allMembers(client: Client, set: SetValue | undefined): Bytes[] {
  if (set !== undefined) requireRoomForElements(client, set, set.size);
  return set?.toArray() ?? [];
}

function popMany(client: Client, key: Bytes, count: number): Bytes[] {
  const set = find(client, key, SetValue);
  if (set === undefined || count === 0) return [];
  requireRoomForElements(client, set, count);
  client.changed(key, 'set', 'spop', Math.min(count, set.size));
  if (count >= set.size) {
    const all = set.toArray();
    deleteAndLog(client, key, 0);
    return all;
  }
  const members = Array.from({ length: count }, () => takeRandom(client, set));
  client.propagate(['SREM', key].concat(members));
  return members;
}

function pop(client: Client, args: Bytes[]): Reply {
  if (args.length > 3) throw SYNTAX_ERROR;
  return args.length === 2 ? popOne(client, args[1]) : setReply(popMany(client, args[1], nonNegativeArg(args[2])));
}

function randomMembers(client: Client, args: Bytes[]): Reply {
  if (args.length > 3) throw SYNTAX_ERROR;
  const count = args.length === 3 ? sampleArgs(args).count : undefined;
  const set = find(client, args[1], SetValue);
  if (set === undefined) return count === undefined ? null : [];
  if (count === undefined) return set.keyAt(randomPosition(client, set.size));
  if (count >= set.size) return allMembers(client, set);
  return samplePositions(client, set.size, count, (at) => set.keyAt(at).length).map((at) => set.keyAt(at));
}

function testMembers(client: Client, args: Bytes[]): Reply {
  const set = find(client, args[1], SetValue);
  return args.slice(2).map((member) => (set?.has(member) ? 1 : 0));
}

const scanMembers = (client: Client, args: Bytes[]): Reply =>
  scanCollection(client, args, () => {
    const set = find(client, args[1], SetValue);
    return set && { entries: set, whole: set.isPacked || set.isIntegers ? set.toArray() : undefined };
  });

export const setCommands: readonly CommandDeclaration[] = family('set', [
  { name: 'sadd', arity: -3, flags: 'write denyoom fast', keys: INSERTS, run: addMembers },
  { name: 'srem', arity: -3, flags: 'write fast', keys: REMOVES, run: removeMembers },
  { name: 'smove', arity: 4, flags: 'write fast', keys: MOVES, run: moveMember },
  { name: 'spop', arity: -2, flags: 'write fast', ...DRAWS, keys: TAKES, run: pop },
  { name: 'srandmember', arity: -2, flags: 'readonly', ...DRAWS, keys: READS, run: randomMembers },
  { name: 'smismember', arity: -3, flags: 'readonly fast', keys: READS, run: testMembers },
  { name: 'sscan', arity: -3, flags: 'readonly', tips: RANDOM_OUTPUT, keys: READS, run: scanMembers },
  {
    name: 'sismember',
    arity: 3,
    flags: 'readonly fast',
    keys: INSPECTS,
    run: (client, args) => (find(client, args[1], SetValue)?.has(args[2]) ? 1 : 0),
  },
  {
    name: 'scard',
    arity: 2,
    flags: 'readonly fast',
    keys: INSPECTS,
    run: (client, args) => find(client, args[1], SetValue)?.size ?? 0,
  },
  {
    name: 'smembers',
    arity: 2,
    flags: 'readonly',
    tips: UNORDERED_OUTPUT,
    keys: READS,
    run: (client, args) => setReply(allMembers(client, find(client, args[1], SetValue))),
  },
]);
