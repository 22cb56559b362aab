import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { double, error, type Reply } from '../../protocol/reply.js';
import { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { formatG } from '../../support/float-text.js';
import { doubleArg } from '../kit/arguments.js';
import { DRAWS, family, INSPECTS, RANDOM_OUTPUT, READS, READS_AND_UPDATES, REMOVES, UPDATES } from '../kit/family.js';
import { create, find } from '../kit/lookup.js';
import { randomPosition, sampleArgs, samplePositions } from '../kit/sampling.js';
import { scanCollection } from '../kit/scanning.js';
import { reversed, withScoresReply } from './replies.js';

const NX = 1;
const XX = 2;
const GT = 4;
const LT = 8;
const CH = 16;
const INCR = 32;
const ADD_OPTIONS = new Map(Object.entries({ nx: NX, xx: XX, gt: GT, lt: LT, ch: CH, incr: INCR }));
const FIRST_LETTER = 65;

/** A score seldom starts with a letter, so it is seldom looked up. */
const addOption = (arg: Bytes): number | undefined =>
  arg.charCodeAt(0) >= FIRST_LETTER ? ADD_OPTIONS.get(lowerAscii(arg)) : undefined;

function checkAddOptions(options: number, argumentCount: number): void {
  if (argumentCount === 0 || argumentCount % 2 === 1) throw SYNTAX_ERROR;
  if (options & NX && options & XX) throw error('XX and NX options at the same time are not compatible');
  if ((options & NX && options & (GT | LT)) || (options & GT && options & LT)) {
    throw error('GT, LT, and/or NX options at the same time are not compatible');
  }
  if (options & INCR && argumentCount > 2) throw error('INCR option supports a single increment-element pair');
}

/** The score that the member is to have, or undefined if the options leave it alone. */
function newScore(options: number, given: number, old: number | undefined): number | undefined {
  if (old === undefined) return options & XX ? undefined : given;
  if (options & NX) return undefined;
  const score = options & INCR ? old + given : given;
  if (Number.isNaN(score)) throw error('resulting score is not a number (NaN)');
  return (options & GT && score <= old) || (options & LT && score >= old) ? undefined : score;
}

/** ZADD, on which ZINCRBY and GEOADD are built. */
export function addMembers(client: Client, args: Bytes[], impliedOptions = 0): Reply {
  let options = impliedOptions;
  let first = 2;
  for (; first < args.length; first++) {
    const option = addOption(args[first]);
    if (option === undefined) break;
    options |= option;
  }
  checkAddOptions(options, args.length - first);
  const scores = [doubleArg(args[first])];
  for (let at = first + 2; at < args.length; at += 2) scores.push(doubleArg(args[at]));

  const key = args[1];
  let zset = find(client, key, SortedSetValue);
  let added = 0;
  let moved = 0;
  let score: number | undefined;
  for (let at = 0; at < scores.length; at++) {
    const member = args[first + at * 2 + 1];
    const old = zset?.scoreOf(member);
    score = newScore(options, scores[at], old);
    if (score === undefined || score === old) continue;
    zset ??= create(client, key, SortedSetValue);
    if (old === undefined) {
      zset.add(member, score);
      added++;
    } else {
      zset.move(member, score);
      moved++;
    }
  }
  if (added + moved > 0) client.changed(key, 'zset', options & INCR ? 'zincr' : 'zadd', added + moved);
  if (options & INCR) return scoreReply(score);
  return options & CH ? added + moved : added;
}

const scoreReply = (score: number | undefined): Reply => (score === undefined ? null : double(score));

function removeMembers(client: Client, args: Bytes[]): number {
  const zset = find(client, args[1], SortedSetValue);
  if (zset === undefined) return 0;
  let removed = 0;
  for (let at = 2; at < args.length; at++) if (zset.delete(args[at])) removed++;
  if (removed > 0) client.shrank(args[1], zset, 'zset', 'zrem', removed);
  return removed;
}

function scoresOf(client: Client, args: Bytes[]): Reply {
  const zset = find(client, args[1], SortedSetValue);
  return args.slice(2).map((member) => scoreReply(zset?.scoreOf(member)));
}

function rankOf(client: Client, args: Bytes[], isReversed: boolean): number | null {
  const zset = find(client, args[1], SortedSetValue);
  const score = zset?.scoreOf(args[2]);
  if (zset === undefined || score === undefined) return null;
  const rank = zset.rankOf(score, args[2]);
  return isReversed ? zset.size - 1 - rank : rank;
}

function randomMembers(client: Client, args: Bytes[]): Reply {
  if (args.length === 2) {
    const zset = find(client, args[1], SortedSetValue);
    return zset === undefined ? null : zset.positions.keyAt(randomPosition(client, zset.size));
  }
  const { count, withValues } = sampleArgs(args, 'withscores');
  const zset = find(client, args[1], SortedSetValue);
  if (zset === undefined) return [];
  if (count >= zset.size)
    return withValues ? withScoresReply(client, reversed(zset.entries())) : zset.members().reverse();
  const { positions } = zset;
  const picks = samplePositions(client, zset.size, count, (at) => positions.keyAt(at).length);
  const members = picks.map((at) => positions.keyAt(at));
  return withValues ? withScoresReply(client, { members, scores: picks.map((at) => positions.valueAt(at)) }) : members;
}

/** A compact set lists a whole score of up to 2^62 in full, where any other reply has an exponent. */
const compactScoreText = (score: number): Bytes =>
  Number.isInteger(score) && Math.abs(score) <= 2 ** 62 ? `${BigInt(score)}` : formatG(score, 17);

function wholeForScan(zset: SortedSetValue): Bytes[] {
  const { members, scores } = zset.entries();
  return members.flatMap((member, at) => [member, compactScoreText(scores[at])]);
}

const scanMembers = (client: Client, args: Bytes[]): Reply =>
  scanCollection(client, args, () => {
    const zset = find(client, args[1], SortedSetValue);
    if (zset === undefined) return undefined;
    const entries = zset.positions;
    const whole = zset.isCompact ? wholeForScan(zset) : undefined;
    return { entries, valueAt: (at) => formatG(entries.valueAt(at), 17), whole };
  });

const ADDS = 'write denyoom fast';
const LOOKUP = { flags: 'readonly fast', keys: READS };

export const sortedSetCommands: readonly CommandDeclaration[] = family('sortedset', [
  { name: 'zadd', arity: -4, flags: ADDS, keys: UPDATES, run: addMembers },
  {
    name: 'zincrby',
    arity: 4,
    flags: ADDS,
    keys: READS_AND_UPDATES,
    run: (client, args) => addMembers(client, args, INCR),
  },
  { name: 'zrem', arity: -3, flags: 'write fast', keys: REMOVES, run: removeMembers },
  { name: 'zmscore', arity: -3, ...LOOKUP, run: scoresOf },
  { name: 'zrank', arity: 3, ...LOOKUP, run: (client, args) => rankOf(client, args, false) },
  { name: 'zrevrank', arity: 3, ...LOOKUP, run: (client, args) => rankOf(client, args, true) },
  { name: 'zrandmember', arity: -2, flags: 'readonly', ...DRAWS, keys: READS, run: randomMembers },
  { name: 'zscan', arity: -3, flags: 'readonly', tips: RANDOM_OUTPUT, keys: READS, run: scanMembers },
  {
    name: 'zscore',
    arity: 3,
    ...LOOKUP,
    run: (client, args) => scoreReply(find(client, args[1], SortedSetValue)?.scoreOf(args[2])),
  },
  {
    name: 'zcard',
    arity: 2,
    flags: 'readonly fast',
    keys: INSPECTS,
    run: (client, args) => find(client, args[1], SortedSetValue)?.size ?? 0,
  },
]);
