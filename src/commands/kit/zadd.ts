import type { Client } from '../../engine/client.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { double, error, type Reply } from '../../protocol/reply.js';
import { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { doubleArg } from './arguments.js';
import { create, find } from './lookup.js';

const NX = 1;
const XX = 2;
const GT = 4;
const LT = 8;
const CH = 16;
export const INCR = 32;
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
  const scores = [doubleArg(client, args[first])];
  for (let at = first + 2; at < args.length; at += 2) scores.push(doubleArg(client, args[at]));

  const key = args[1];
  let zset = find(client, key, SortedSetValue);
  let added = 0;
  let moved = 0;
  let score: number | undefined;
  for (let at = 0; at < scores.length; at++) {
    const member = args[first + at * 2 + 1];
    const position = zset?.find(member) ?? -1;
    const old = position < 0 ? undefined : zset!.scoreAt(position);
    score = newScore(options, scores[at], old);
    if (score === undefined || score === old) continue;
    zset ??= create(client, key, SortedSetValue);
    if (old === undefined) {
      zset.add(member, score);
      added++;
    } else {
      zset.moveAt(position, member, score);
      moved++;
    }
  }
  if (added + moved > 0) client.changed(key, 'zset', options & INCR ? 'zincr' : 'zadd', added + moved);
  if (options & INCR) return scoreReply(client, score);
  return options & CH ? added + moved : added;
}

export const scoreReply = (client: Client, score: number | undefined): Reply =>
  score === undefined ? null : double(score, client.engine.compat.formatDouble);
