import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Outcome } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { countedKeys, keyRange } from '../../engine/key-specs.js';
import { ENTRY_BYTES, requireRoomForRange } from '../../engine/room.js';
import type { Reply } from '../../protocol/reply.js';
import type { Entries } from '../../store/types/sorted-set/order.js';
import { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import type { Bytes } from '../../support/bytes.js';
import { nonNegativeArg, timeoutArg } from '../kit/arguments.js';
import { family, TAKES } from '../kit/family.js';
import { find } from '../kit/lookup.js';
import { blockingFlags, multiPopArgs, popFirst } from '../kit/popping.js';
import { flatReply, pairsReply, reversed, withScoresReply } from './replies.js';

/** An end of a sorted set, by the name of the command that pops from it, which is also the event's. */
type End = 'zpopmin' | 'zpopmax';

function take(client: Client, key: Bytes, zset: SortedSetValue, end: End, count: number): Entries {
  const { size } = zset;
  const taken = Math.min(count, size);
  const start = end === 'zpopmin' ? 0 : size - taken;
  requireRoomForRange(client, zset, start, start + taken, (from, to) => zset.members(from, to), ENTRY_BYTES);
  const entries = zset.entries(start, start + taken);
  zset.removeRange(start, start + taken);
  client.shrank(key, zset, 'zset', end, taken);
  return end === 'zpopmin' ? entries : reversed(entries);
}

function pop(client: Client, args: Bytes[], end: End): Reply {
  if (args.length > 3) return SYNTAX_ERROR;
  const hasCount = args.length === 3;
  const count = hasCount ? nonNegativeArg(args[2]) : 1;
  const zset = find(client, args[1], SortedSetValue);
  if (zset === undefined || count === 0) return [];
  const entries = take(client, args[1], zset, end, count);
  return hasCount ? withScoresReply(client, entries) : flatReply(client, entries);
}

function blockingPop(client: Client, args: Bytes[], end: End): Outcome {
  const timeoutMs = timeoutArg(args[args.length - 1], client);
  return popFirst(client, args.slice(1, -1), SortedSetValue, timeoutMs, (key, zset) => {
    client.propagate([end.toUpperCase(), key]);
    return [key, ...flatReply(client, take(client, key, zset, end, 1))];
  });
}

function multiPop(client: Client, args: Bytes[], isBlocking: boolean): Outcome {
  const { keys, isFirstEnd, count } = multiPopArgs(args, isBlocking ? 2 : 1, 'min', 'max');
  const end = isFirstEnd ? 'zpopmin' : 'zpopmax';
  const timeoutMs = isBlocking ? timeoutArg(args[1], client) : undefined;
  return popFirst(client, keys, SortedSetValue, timeoutMs, (key, zset) => {
    client.propagate([end.toUpperCase(), key, `${Math.min(count, zset.size)}`]);
    return [key, pairsReply(client, take(client, key, zset, end, count))];
  });
}

const POPS = { arity: -2, flags: 'write fast', keys: TAKES };
const BLOCKS = { arity: -3, ...blockingFlags('write blocking fast'), keys: [keyRange(1, -2, 'RW access delete')] };

export const sortedSetPopCommands: readonly CommandDeclaration[] = family('sortedset', [
  { name: 'zpopmin', ...POPS, run: (client, args) => pop(client, args, 'zpopmin') },
  { name: 'zpopmax', ...POPS, run: (client, args) => pop(client, args, 'zpopmax') },
  { name: 'bzpopmin', ...BLOCKS, run: (client, args) => blockingPop(client, args, 'zpopmin') },
  { name: 'bzpopmax', ...BLOCKS, run: (client, args) => blockingPop(client, args, 'zpopmax') },
  {
    name: 'zmpop',
    arity: -4,
    flags: 'write',
    keys: [countedKeys(1, 'RW access delete')],
    run: (client, args) => multiPop(client, args, false),
  },
  {
    name: 'bzmpop',
    arity: -5,
    flags: 'write blocking',
    keys: [countedKeys(2, 'RW access delete')],
    run: (client, args) => multiPop(client, args, true),
  },
]);
