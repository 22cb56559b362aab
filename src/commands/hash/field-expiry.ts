import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { holdsExpired, unlessEmpty } from '../../engine/field-expiry.js';
import { keyAt } from '../../engine/key-specs.js';
import { requireRoomForBytes } from '../../engine/room.js';
import type { ErrorReply, Reply } from '../../protocol/reply.js';
import { HashValue } from '../../store/types/hash/hash.js';
import type { Bytes } from '../../support/bytes.js';
import { type Int64, narrowToInt64 } from '../../support/integers.js';
import { AT_MS, AT_SECOND, hasCome, IN_MS, IN_SECONDS, meetsConditions, type TimeForm } from '../kit/expiry.js';
import { family, RANDOM_OUTPUT, READS, READS_AND_UPDATES, TAKES, UPDATES } from '../kit/family.js';
import { beforeRead, findLive, removeExpired } from '../kit/fields.js';
import { asKind, create, find, read } from '../kit/lookup.js';
import {
  checkRedisFields,
  checkValkeyFields,
  EXPIRE_SYNTAX,
  type FieldRequest,
  fieldDeadlineArg,
  fieldRequestArg,
  GET_SYNTAX,
  SET_SYNTAX,
  speaksValkey,
  VALKEY_COUNT_MISMATCH,
} from './field-arguments.js';
import { logKeepingTime, Retiming } from './field-writes.js';

// The replies for each field.
const NO_FIELD = -2;
const NO_EXPIRY = -1;
const CONDITION_FAILED = 0;
const CHANGED = 1;
const DELETED = 2;

const FIRST_FIELD = 4;

/** For `COMMAND key FIELDS count field...`. Valkey checks the arguments before the key's type, and Redis after it. */
function findWithFields(client: Client, args: Bytes[], valkeyMismatch: ErrorReply): HashValue | undefined {
  if (speaksValkey(client)) checkValkeyFields(args, 2, 1, valkeyMismatch);
  const hash = find(client, args[1], HashValue);
  if (!speaksValkey(client)) checkRedisFields(args, 2);
  return hash;
}

function expire(client: Client, args: Bytes[], form: TimeForm): Reply {
  const key = args[1];
  const isValkey = speaksValkey(client);
  let hash = isValkey ? undefined : find(client, key, HashValue);
  const earlyMs = isValkey ? undefined : fieldDeadlineArg(client, args[2], form);
  const { start, end, words } = fieldRequestArg(client, args, EXPIRE_SYNTAX);
  const atMs = earlyMs ?? fieldDeadlineArg(client, args[2], form);
  if (isValkey) hash = find(client, key, HashValue);
  const fields = args.slice(start, end);
  if (hash === undefined) return fields.map(() => NO_FIELD);
  const retiming = new Retiming(client, key, hash, atMs).prepare();
  const replies = fields.map((field) => {
    // Redis gives a new time to a field that has expired and is still held.
    const position = isValkey ? findLive(client, retiming.hash, field) : retiming.hash.find(field);
    if (position < 0) return NO_FIELD;
    if (!meetsConditions(words, retiming.hash.expiryAt(position), atMs)) return CONDITION_FAILED;
    retiming.apply(position, field);
    return retiming.deletes ? DELETED : CHANGED;
  });
  retiming.finish(retiming.count, words.length === 1 ? [words[0].toUpperCase()] : undefined);
  return replies;
}

function timeIn(client: Client, atMs: Int64, { unitMs, isRelative }: TimeForm): Int64 {
  // Valkey rounds to the nearest second, and Redis up.
  const shiftMs = (speaksValkey(client) ? unitMs >> 1 : unitMs - 1) - (isRelative ? client.nowMs : 0);
  if (atMs < 2 ** 52) return Math.max(0, Math.floor((Number(atMs) + shiftMs) / unitMs));
  return narrowToInt64((BigInt(atMs) + BigInt(shiftMs)) / BigInt(unitMs))!;
}

function timesToLive(client: Client, args: Bytes[], form: TimeForm): Reply {
  const hash = findWithFields(client, args, SYNTAX_ERROR);
  return args.slice(FIRST_FIELD).map((field) => {
    const position = findLive(client, hash, field);
    if (position < 0) return NO_FIELD;
    const atMs = hash!.expiryAt(position);
    if (atMs === undefined) return NO_EXPIRY;
    // Redis's compact form reports a field as gone in its last millisecond.
    return hash!.isCompact && atMs === client.nowMs ? NO_FIELD : timeIn(client, atMs, form);
  });
}

function persist(client: Client, args: Bytes[]): Reply {
  const hash = findWithFields(client, args, VALKEY_COUNT_MISMATCH);
  const retiming = hash && new Retiming(client, args[1], hash, undefined);
  const replies = args.slice(FIRST_FIELD).map((field) => {
    const position = findLive(client, hash, field);
    if (position < 0) return NO_FIELD;
    if (hash!.expiryAt(position) === undefined) return NO_EXPIRY;
    retiming!.apply(position, field);
    return CHANGED;
  });
  retiming?.finish(speaksValkey(client) ? retiming.count : 1);
  return replies;
}

function getAndDelete(client: Client, args: Bytes[]): Reply {
  const key = args[1];
  const found = findWithFields(client, args, VALKEY_COUNT_MISMATCH);
  const hash = beforeRead(client, key, found, args, FIRST_FIELD, args.length);
  const effect = ['HDEL', key];
  const values = args.slice(FIRST_FIELD).map((field) => {
    const position = findLive(client, hash, field);
    if (position < 0) return null;
    const value = hash!.valueAt(position);
    hash!.deleteAt(position);
    effect.push(field);
    return value;
  });
  if (effect.length === 2) return values;
  client.shrank(key, hash!, 'hash', 'hdel', effect.length - 2);
  client.propagate(effect);
  return values;
}

const deadlineIn = (client: Client, { form, time }: FieldRequest): Int64 | undefined =>
  form && fieldDeadlineArg(client, time, form);

function getAndExpire(client: Client, args: Bytes[]): Reply {
  const key = args[1];
  const isValkey = speaksValkey(client);
  let found = isValkey ? undefined : find(client, key, HashValue);
  const request = fieldRequestArg(client, args, GET_SYNTAX);
  if (isValkey) found = asKind(read(client, key), HashValue);
  const atMs = deadlineIn(client, request);
  const fields = args.slice(request.start, request.end);
  const hash = beforeRead(client, key, found, fields, 0, fields.length);
  if (hash === undefined) return fields.map(() => null);
  // One long value may be named many times, and memory must not run out after the first write.
  const values = fields.map((field) => {
    const position = findLive(client, hash, field);
    const value = position < 0 ? null : hash.valueAt(position);
    if (value !== null) requireRoomForBytes(client, value.length);
    return value;
  });
  if (atMs === undefined && !request.has('persist')) return values;
  const retiming = new Retiming(client, key, hash, atMs).prepare();
  for (const [at, field] of fields.entries()) {
    const position = findLive(client, retiming.hash, field);
    if (position < 0) values[at] = null;
    else if (atMs !== undefined || retiming.hash.expiryAt(position) !== undefined) {
      retiming.apply(position, field);
    }
  }
  retiming.finish();
  return values;
}

/** FNX and FXX. Redis removes the expired fields that it meets before the answer is known. */
function fieldsAllow(client: Client, key: Bytes, hash: HashValue | undefined, fields: Bytes[], must: boolean): boolean {
  const failedAt = fields.findIndex((field) => findLive(client, hash, field) >= 0 !== must);
  if (hash !== undefined && !speaksValkey(client) && holdsExpired(client.engine, hash)) {
    removeExpired(client, key, hash, failedAt < 0 ? fields : fields.slice(0, failedAt + 1));
    if (failedAt >= 0) unlessEmpty(client.engine, client.db, key, hash);
  }
  return failedAt < 0;
}

function setKeepingTimes(client: Client, key: Bytes, hash: HashValue, pairs: Bytes[]): void {
  for (let at = 0; at < pairs.length; at += 2) {
    const position = hash.find(pairs[at]);
    if (position < 0) hash.add(pairs[at], pairs[at + 1]);
    else hash.setAt(position, pairs[at + 1]);
    logKeepingTime(client, key, pairs[at], pairs[at + 1], position < 0 ? undefined : hash.expiryAt(position));
  }
  client.changed(key, 'hash', 'hset', pairs.length / 2);
}

function setUntil(client: Client, key: Bytes, hash: HashValue, pairs: Bytes[], atMs: Int64): void {
  const retiming = new Retiming(client, key, hash, atMs).prepare();
  // Valkey does not store a field only to delete it, and counts only those that were there.
  const skipsWrites = retiming.deletes && speaksValkey(client);
  for (let at = 0; at < pairs.length; at += 2) {
    const field = pairs[at];
    let position = retiming.hash.find(field);
    if (position < 0 && skipsWrites) continue;
    if (position >= 0) retiming.hash.setAt(position, pairs[at + 1]);
    else {
      position = retiming.hash.size;
      retiming.hash.add(field, pairs[at + 1]);
    }
    retiming.apply(position, field);
  }
  client.announce(key, 'hash', 'hset');
  if (skipsWrites) client.announce(key, 'hash', 'hexpire');
  if (!retiming.deletes) client.propagate(['HSET', key].concat(pairs));
  if (retiming.count > 0) retiming.finish();
  else {
    client.announce(key, 'hash', retiming.event);
    unlessEmpty(client.engine, client.db, key, retiming.hash);
  }
}

function setAndExpire(client: Client, args: Bytes[]): number {
  const key = args[1];
  const request = fieldRequestArg(client, args, SET_SYNTAX);
  const found = find(client, key, HashValue);
  if (request.has(found === undefined ? 'xx' : 'nx')) return 0;
  const atMs = deadlineIn(client, request);
  const pairs = args.slice(request.start, request.end);
  const fields = pairs.filter((_, at) => at % 2 === 0);
  const mustExist = request.has('fxx');
  if ((mustExist || request.has('fnx')) && !fieldsAllow(client, key, found, fields, mustExist)) return 0;
  const hash = found ?? create(client, key, HashValue);
  const stores = atMs === undefined || !hasCome(client, atMs);
  if (stores && speaksValkey(client) && holdsExpired(client.engine, hash)) removeExpired(client, key, hash, fields);
  if (atMs !== undefined) setUntil(client, key, hash, pairs, atMs);
  else if (request.has('keepttl') && hash.earliestExpiry !== undefined) setKeepingTimes(client, key, hash, pairs);
  else {
    for (let at = 0; at < pairs.length; at += 2) hash.set(pairs[at], pairs[at + 1]);
    client.changed(key, 'hash', 'hset', fields.length);
    client.propagate(['HSET', key].concat(pairs));
  }
  return 1;
}

const SINCE = 'redis-7.4 valkey-9';

const setter = (name: string, form: TimeForm): CommandDeclaration => ({
  name,
  since: SINCE,
  arity: -6,
  flags: 'write denyoom fast',
  revisions: [{ since: 'redis-8.0 valkey-9', flags: 'write fast' }],
  traits: form.isRelative ? [] : ['reads-clock'],
  keys: UPDATES,
  run: (client, args) => expire(client, args, form),
});

const getter = (name: string, form: TimeForm): CommandDeclaration => ({
  name,
  since: SINCE,
  arity: -5,
  flags: 'readonly fast',
  revisions: form.isRelative ? [{ since: 'redis-8.0', tips: RANDOM_OUTPUT }] : [],
  keys: READS,
  run: (client, args) => timesToLive(client, args, form),
});

export const fieldExpiryCommands: readonly CommandDeclaration[] = family('hash', [
  setter('hexpire', IN_SECONDS),
  setter('hpexpire', IN_MS),
  setter('hexpireat', AT_SECOND),
  setter('hpexpireat', AT_MS),
  getter('httl', IN_SECONDS),
  getter('hpttl', IN_MS),
  getter('hexpiretime', AT_SECOND),
  getter('hpexpiretime', AT_MS),
  { name: 'hpersist', since: SINCE, arity: -5, flags: 'write fast', keys: UPDATES, run: persist },
  { name: 'hgetdel', since: 'redis-8.0 valkey-9', arity: -5, flags: 'write fast', keys: TAKES, run: getAndDelete },
  {
    name: 'hgetex',
    since: 'redis-8.0 valkey-9',
    arity: -5,
    flags: 'write fast',
    keys: READS_AND_UPDATES,
    run: getAndExpire,
  },
  {
    name: 'hsetex',
    since: 'redis-8.0 valkey-9',
    arity: -6,
    flags: 'write denyoom fast',
    keys: UPDATES,
    revisions: [{ since: 'valkey-9', keys: [keyAt(1, 'RW insert')] }],
    run: setAndExpire,
  },
]);
