// The list commands that push and pop at the ends, blocking or not.

import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Outcome } from '../../engine/command.js';
import { SYNTAX_ERROR, wrongArity } from '../../engine/errors.js';
import { countedKeys, keyRange } from '../../engine/key-specs.js';
import { requireRoomForRange } from '../../engine/room.js';
import { NULL_ARRAY, type Reply } from '../../protocol/reply.js';
import { ListValue } from '../../store/types/list/list.js';
import type { Bytes } from '../../support/bytes.js';
import { isKeyword, nonNegativeArg, timeoutArg } from '../kit/arguments.js';
import { family, INSERTS, MOVES, TAKES } from '../kit/family.js';
import { find, findOrCreate } from '../kit/lookup.js';
import { blockingFlags, type MultiPop, multiPopArgs, popFirst } from '../kit/popping.js';

const HEAD = true;
const TAIL = false;

function endArg(arg: Bytes): boolean {
  if (isKeyword(arg, 'left')) return HEAD;
  if (isKeyword(arg, 'right')) return TAIL;
  throw SYNTAX_ERROR;
}

const pushEvent = (atHead: boolean): string => (atHead ? 'lpush' : 'rpush');
const popEvent = (atHead: boolean): string => (atHead ? 'lpop' : 'rpop');
const popCommand = (atHead: boolean): string => (atHead ? 'LPOP' : 'RPOP');

/** Towards save points, Redis 7.0 does not count one element that goes to a client which was waiting for it. */
const countOfOnePop = (client: Client): number =>
  client.wait === undefined || client.engine.compat.servedByRerun ? 1 : 0;

function push(client: Client, args: Bytes[], list: ListValue | undefined, atHead: boolean): number {
  if (list === undefined) return 0;
  for (let at = 2; at < args.length; at++) list.push(args[at], atHead);
  client.changed(args[1], 'list', pushEvent(atHead), args.length - 2);
  return list.size;
}

function takeOne(client: Client, key: Bytes, list: ListValue, atHead: boolean): Bytes {
  const element = list.pop(atHead);
  client.shrank(key, list, 'list', popEvent(atHead), countOfOnePop(client));
  return element;
}

function takeMany(client: Client, key: Bytes, list: ListValue, atHead: boolean, count: number): Bytes[] {
  const taken = Math.min(count, list.size);
  const from = atHead ? 0 : list.size - taken;
  requireRoomForRange(client, list, from, from + taken, (first, end) => list.slice(first, end));
  const elements: Bytes[] = [];
  while (elements.length < count && list.size > 0) elements.push(list.pop(atHead));
  if (count > 0) client.shrank(key, list, 'list', popEvent(atHead), elements.length);
  return elements;
}

function pop(client: Client, args: Bytes[], atHead: boolean): Reply {
  if (args.length > 3) throw wrongArity(client.command!.name);
  const count = args.length === 3 ? nonNegativeArg(args[2]) : undefined;
  const list = find(client, args[1], ListValue);
  if (count === undefined) return list === undefined ? null : takeOne(client, args[1], list, atHead);
  return list === undefined ? NULL_ARRAY : takeMany(client, args[1], list, atHead, count);
}

const popOrWait = (client: Client, args: Bytes[], atHead: boolean): Outcome =>
  popFirst(client, args.slice(1, -1), ListValue, timeoutArg(args[args.length - 1], client), (key, list) => {
    client.propagate([popCommand(atHead), key]);
    return [key, takeOne(client, key, list, atHead)];
  });

function popFromAny(client: Client, { keys, isFirstEnd, count }: MultiPop, timeout?: Bytes): Outcome {
  const timeoutMs = timeout === undefined ? undefined : timeoutArg(timeout, client);
  return popFirst(client, keys, ListValue, timeoutMs, (key, list) => {
    client.propagate([popCommand(isFirstEnd), key, `${Math.min(count, list.size)}`]);
    return [key, takeMany(client, key, list, isFirstEnd, count)];
  });
}

function move(client: Client, args: Bytes[], source: ListValue | undefined, fromHead: boolean, toHead: boolean): Reply {
  if (source === undefined) return null;
  const target = findOrCreate(client, args[2], ListValue);
  const element = source.pop(fromHead);
  target.push(element, toHead);
  client.changed(args[2], 'list', pushEvent(toHead), 0);
  client.shrank(args[1], source, 'list', popEvent(fromHead), countOfOnePop(client));
  return element;
}

/** It is logged as `plainName`, without its timeout. */
function moveOrWait(client: Client, args: Bytes[], plainName: string, fromHead: boolean, toHead: boolean): Outcome {
  const timeoutMs = timeoutArg(args[args.length - 1], client);
  const outcome = popFirst(client, [args[1]], ListValue, timeoutMs, (_key, source) => {
    const element = move(client, args, source, fromHead, toHead);
    client.propagate([plainName, ...args.slice(1, -1)]);
    return element;
  });
  // Where it cannot wait it answers as the plain form does, although a timeout is a null array.
  return outcome === NULL_ARRAY ? null : outcome;
}

const endCommands = (letter: string, atHead: boolean): CommandDeclaration[] => [
  {
    name: `${letter}push`,
    arity: -3,
    flags: 'write denyoom fast',
    keys: INSERTS,
    run: (client, args) => push(client, args, findOrCreate(client, args[1], ListValue), atHead),
  },
  {
    name: `${letter}pushx`,
    arity: -3,
    flags: 'write denyoom fast',
    keys: INSERTS,
    run: (client, args) => push(client, args, find(client, args[1], ListValue), atHead),
  },
  {
    name: `${letter}pop`,
    arity: -2,
    flags: 'write fast',
    keys: TAKES,
    run: (client, args) => pop(client, args, atHead),
  },
  {
    name: `b${letter}pop`,
    arity: -3,
    ...blockingFlags('write blocking quick'),
    keys: [keyRange(1, -2, 'RW access delete')],
    run: (client, args) => popOrWait(client, args, atHead),
  },
];

export const queueCommands: readonly CommandDeclaration[] = family('list', [
  ...endCommands('l', HEAD),
  ...endCommands('r', TAIL),
  {
    name: 'lmpop',
    arity: -4,
    flags: 'write',
    keys: [countedKeys(1, 'RW access delete')],
    run: (client, args) => popFromAny(client, multiPopArgs(args, 1, 'left', 'right')),
  },
  {
    name: 'blmpop',
    arity: -5,
    flags: 'write blocking',
    keys: [countedKeys(2, 'RW access delete')],
    run: (client, args) => popFromAny(client, multiPopArgs(args, 2, 'left', 'right'), args[1]),
  },
  {
    name: 'rpoplpush',
    arity: 3,
    flags: 'write denyoom quick',
    keys: MOVES,
    run: (client, args) => move(client, args, find(client, args[1], ListValue), TAIL, HEAD),
  },
  {
    name: 'lmove',
    arity: 5,
    flags: 'write denyoom quick',
    keys: MOVES,
    run(client, args) {
      const fromHead = endArg(args[3]);
      const toHead = endArg(args[4]);
      return move(client, args, find(client, args[1], ListValue), fromHead, toHead);
    },
  },
  {
    name: 'brpoplpush',
    arity: 4,
    ...blockingFlags('write denyoom blocking quick'),
    keys: MOVES,
    run: (client, args) => moveOrWait(client, args, 'RPOPLPUSH', TAIL, HEAD),
  },
  {
    name: 'blmove',
    arity: 6,
    ...blockingFlags('write denyoom blocking quick'),
    keys: MOVES,
    run: (client, args) => moveOrWait(client, args, 'LMOVE', endArg(args[3]), endArg(args[4])),
  },
]);
