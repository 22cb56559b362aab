import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR, wrongArity } from '../../engine/errors.js';
import { NULL_ARRAY, type Reply } from '../../protocol/reply.js';
import { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import type { Bytes } from '../../support/bytes.js';
import { formatG } from '../../support/float-text.js';
import { isKeyword } from '../kit/arguments.js';
import { DRAWS, family, INSPECTS, RANDOM_OUTPUT, READS, READS_AND_UPDATES, REMOVES, UPDATES } from '../kit/family.js';
import { deleteNamed, find } from '../kit/lookup.js';
import { randomPosition, sampleArgs, samplePositions } from '../kit/sampling.js';
import { scanCollection } from '../kit/scanning.js';
import { addMembers, INCR, scoreReply } from '../kit/zadd.js';
import { reversed, withScoresReply } from './replies.js';

function scoresOf(client: Client, args: Bytes[]): Reply {
  const zset = find(client, args[1], SortedSetValue);
  return args.slice(2).map((member) => scoreReply(client, zset?.scoreOf(member)));
}

function rankOf(client: Client, args: Bytes[], isReversed: boolean): Reply {
  const withScore = args.length > 3;
  if (args.length > 4) throw wrongArity(client.command!.name);
  if (withScore && !isKeyword(args[3], 'withscore')) throw SYNTAX_ERROR;
  const zset = find(client, args[1], SortedSetValue);
  const score = zset?.scoreOf(args[2]);
  if (zset === undefined || score === undefined) return withScore ? NULL_ARRAY : null;
  const below = zset.rankOf(score, args[2]);
  const rank = isReversed ? zset.size - 1 - below : below;
  return withScore ? [rank, scoreReply(client, score)] : rank;
}

function randomMembers(client: Client, args: Bytes[]): Reply {
  if (args.length === 2) {
    const zset = find(client, args[1], SortedSetValue);
    return zset === undefined ? null : zset.keyAt(randomPosition(client, zset.size));
  }
  const { count, withValues } = sampleArgs(args, 'withscores');
  const zset = find(client, args[1], SortedSetValue);
  if (zset === undefined) return [];
  if (count >= zset.size)
    return withValues ? withScoresReply(client, reversed(zset.entries())) : zset.members().reverse();
  const picks = samplePositions(client, zset.size, count, (at) => zset.keyAt(at).length);
  const members = picks.map((at) => zset.keyAt(at));
  return withValues ? withScoresReply(client, { members, scores: picks.map((at) => zset.scoreAt(at)) }) : members;
}

/** A compact set lists a whole score of up to 2^62 in full, where any other reply of Redis 7.0 has an exponent. */
const compactScoreText = (client: Client, score: number): Bytes =>
  Number.isInteger(score) && Math.abs(score) <= 2 ** 62 ? `${BigInt(score)}` : client.engine.compat.formatDouble(score);

function wholeForScan(client: Client, zset: SortedSetValue): Bytes[] {
  const { members, scores } = zset.entries();
  return members.flatMap((member, at) => [member, compactScoreText(client, scores[at])]);
}

const scanMembers = (client: Client, args: Bytes[]): Reply =>
  scanCollection(client, args, () => {
    const zset = find(client, args[1], SortedSetValue);
    if (zset === undefined) return undefined;
    const whole = zset.isCompact ? wholeForScan(client, zset) : undefined;
    return { entries: zset, valueAt: (at) => formatG(zset.scoreAt(at), 17), whole };
  });

const ADDS = 'write denyoom fast';
const LOOKUP = { flags: 'readonly fast', keys: READS };
const RANKS = { ...LOOKUP, arity: 3, revisions: [{ since: 'redis-7.2', arity: -3 }] } as const;

export const sortedSetCommands: readonly CommandDeclaration[] = family('sortedset', [
  { name: 'zadd', arity: -4, flags: ADDS, keys: UPDATES, run: addMembers },
  {
    name: 'zincrby',
    arity: 4,
    flags: ADDS,
    keys: READS_AND_UPDATES,
    run: (client, args) => addMembers(client, args, INCR),
  },
  {
    name: 'zrem',
    arity: -3,
    flags: 'write fast',
    keys: REMOVES,
    run: (client, args) => deleteNamed(client, args, SortedSetValue, 'zset', 'zrem'),
  },
  { name: 'zmscore', arity: -3, ...LOOKUP, run: scoresOf },
  { name: 'zrank', ...RANKS, run: (client, args) => rankOf(client, args, false) },
  { name: 'zrevrank', ...RANKS, run: (client, args) => rankOf(client, args, true) },
  { name: 'zrandmember', arity: -2, flags: 'readonly', ...DRAWS, keys: READS, run: randomMembers },
  { name: 'zscan', arity: -3, flags: 'readonly', tips: RANDOM_OUTPUT, keys: READS, run: scanMembers },
  {
    name: 'zscore',
    arity: 3,
    ...LOOKUP,
    run: (client, args) => scoreReply(client, find(client, args[1], SortedSetValue)?.scoreOf(args[2])),
  },
  {
    name: 'zcard',
    arity: 2,
    flags: 'readonly fast',
    keys: INSPECTS,
    run: (client, args) => find(client, args[1], SortedSetValue)?.size ?? 0,
  },
]);
