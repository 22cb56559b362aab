import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR, wrongArity } from '../../engine/errors.js';
import { type KeyUse, keyAt, keyRange } from '../../engine/key-specs.js';
import { OK, type Reply } from '../../protocol/reply.js';
import { KEEP_EXPIRY } from '../../store/database.js';
import { bytesOfString, isString } from '../../store/types/string/string.js';
import type { Value } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import type { Int64 } from '../../support/integers.js';
import { isKeyword, keywordOf } from '../kit/arguments.js';
import {
  AT_MS,
  AT_SECOND,
  deadlineArg,
  deleteAndLog,
  expireAt,
  IN_MS,
  IN_SECONDS,
  persist,
  type TimeForm,
} from '../kit/expiry.js';
import { family, isLogging, OVERWRITES, READS, READS_AND_UPDATES, TAKES } from '../kit/family.js';
import { asString, copyOut, read } from '../kit/lookup.js';

const TIME_FORMS = new Map([
  ['ex', IN_SECONDS],
  ['px', IN_MS],
  ['exat', AT_SECOND],
  ['pxat', AT_MS],
]);

/** The options of SET and GETEX. Each may be repeated, but not joined by a rival. */
interface Options {
  condition: string | undefined;
  returnsOld: boolean;
  /** A time form, or the command's keyword that needs no time. */
  expiry: TimeForm | 'keepttl' | 'persist' | undefined;
  time: Bytes;
}

function optionsArg(args: Bytes[], start: number, timeless: 'keepttl' | 'persist'): Options {
  const options: Options = { condition: undefined, returnsOld: false, expiry: undefined, time: '' };
  const isSet = timeless === 'keepttl';
  for (let at = start; at < args.length; at++) {
    const word = keywordOf(args[at]);
    if (isSet && (word === 'nx' || word === 'xx') && (options.condition ?? word) === word) options.condition = word;
    else if (isSet && word === 'get') options.returnsOld = true;
    else {
      const expiry = word === timeless ? timeless : TIME_FORMS.get(word);
      if (expiry === undefined || (options.expiry ?? expiry) !== expiry) throw SYNTAX_ERROR;
      if (expiry !== timeless && ++at === args.length) throw SYNTAX_ERROR;
      options.expiry = expiry;
      options.time = args[at];
    }
  }
  return options;
}

const asReply = (value: Value | undefined): Bytes | null =>
  value === undefined ? null : bytesOfString(asString(value)!);

const get = (client: Client, key: Bytes): Bytes | null => asReply(read(client, key));

function store(client: Client, key: Bytes, value: Bytes, expiry?: Int64 | typeof KEEP_EXPIRY): Reply {
  client.db.set(key, value, expiry);
  client.changed(key, 'string', 'set', 1);
  return OK;
}

function storeUntil(client: Client, key: Bytes, value: Bytes, atMs: Int64): Reply {
  store(client, key, value, atMs);
  client.announce(key, 'generic', 'expire');
  if (isLogging(client)) client.propagate(['SET', key, value, 'PXAT', `${atMs}`]);
  return OK;
}

function setWithOptions(client: Client, args: Bytes[]): Reply {
  const key = args[1];
  const { condition, returnsOld, expiry, time } = optionsArg(args, 3, 'keepttl');
  const atMs = typeof expiry === 'object' ? deadlineArg(client, time, expiry) : undefined;
  const old = returnsOld ? get(client, key) : null;
  if (condition !== undefined && (client.lookup(key) === undefined) !== (condition === 'nx')) return old;
  if (atMs !== undefined) storeUntil(client, key, args[2], atMs);
  else {
    store(client, key, args[2], expiry && KEEP_EXPIRY);
    if (returnsOld) client.propagate(args.filter((arg, at) => at < 3 || !isKeyword(arg, 'get')));
  }
  return returnsOld ? old : OK;
}

function keysOfSet(args: readonly Bytes[]): KeyUse[] {
  const returnsOld = args.some((arg, at) => at >= 3 && isKeyword(arg, 'get'));
  return [{ index: 1, flags: (returnsOld ? READS_AND_UPDATES : OVERWRITES)[0].flags }];
}

function getAndExpire(client: Client, args: Bytes[]): Reply {
  const key = args[1];
  const { expiry, time } = optionsArg(args, 2, 'persist');
  const value = get(client, key);
  if (value === null) return null;
  if (typeof expiry === 'object') expireAt(client, key, deadlineArg(client, time, expiry));
  else if (expiry !== undefined && persist(client, key)) client.propagate(['PERSIST', key]);
  return value;
}

function getAndDelete(client: Client, args: Bytes[]): Reply {
  const value = get(client, args[1]);
  if (value !== null) deleteAndLog(client, args[1], 1);
  return value;
}

function getAndSet(client: Client, args: Bytes[]): Reply {
  const old = get(client, args[1]);
  store(client, args[1], args[2]);
  client.propagate(['SET', args[1], args[2]]);
  return old;
}

function getMany(client: Client, args: Bytes[]): Reply {
  const values: Reply[] = [];
  for (let at = 1; at < args.length; at++) {
    const value = read(client, args[at]);
    values.push(value !== undefined && isString(value) ? copyOut(client, value) : null);
  }
  return values;
}

function checkPairs(client: Client, args: Bytes[]): void {
  if (args.length % 2 === 0) throw wrongArity(client.command!.name);
}

function setMany(client: Client, args: Bytes[]): Reply {
  checkPairs(client, args);
  for (let at = 1; at < args.length; at += 2) store(client, args[at], args[at + 1]);
  return OK;
}

function setManyIfAbsent(client: Client, args: Bytes[]): number {
  checkPairs(client, args);
  for (let at = 1; at < args.length; at += 2) if (client.lookup(args[at]) !== undefined) return 0;
  setMany(client, args);
  return 1;
}

const expiringSetter = (name: string, form: TimeForm): CommandDeclaration => ({
  name,
  arity: 4,
  flags: 'write denyoom quick',
  keys: OVERWRITES,
  run: (client, args) => storeUntil(client, args[1], args[3], deadlineArg(client, args[2], form)),
});

export const stringCommands: readonly CommandDeclaration[] = family('string', [
  { name: 'get', arity: 2, flags: 'readonly fast', keys: READS, run: (client, args) => get(client, args[1]) },
  { name: 'getex', arity: -2, flags: 'write fast', keys: READS_AND_UPDATES, run: getAndExpire },
  { name: 'getdel', arity: 2, flags: 'write fast', keys: TAKES, run: getAndDelete },
  { name: 'getset', arity: 3, flags: 'write denyoom fast', keys: READS_AND_UPDATES, run: getAndSet },
  {
    name: 'set',
    arity: -3,
    flags: 'write denyoom quick',
    keys: [keyAt(1, 'RW access update variable_flags')],
    findKeys: keysOfSet,
    run: (client, args) => (args.length === 3 ? store(client, args[1], args[2]) : setWithOptions(client, args)),
  },
  { name: 'setnx', arity: 3, flags: 'write denyoom fast', keys: [keyAt(1, 'OW insert')], run: setManyIfAbsent },
  expiringSetter('setex', IN_SECONDS),
  expiringSetter('psetex', IN_MS),
  {
    name: 'mget',
    arity: -2,
    flags: 'readonly fast',
    tips: 'request_policy:multi_shard',
    keys: [keyRange(1, -1, 'RO access')],
    run: getMany,
  },
  {
    name: 'mset',
    arity: -3,
    flags: 'write denyoom quick',
    tips: 'request_policy:multi_shard response_policy:all_succeeded',
    keys: [keyRange(1, -1, 'OW update', 2)],
    run: setMany,
  },
  {
    name: 'msetnx',
    arity: -3,
    flags: 'write denyoom quick',
    tips: 'request_policy:multi_shard response_policy:agg_min',
    keys: [keyRange(1, -1, 'OW insert', 2)],
    run: setManyIfAbsent,
  },
]);
