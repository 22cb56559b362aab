import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR, wrongArity } from '../../engine/errors.js';
import { countedKeys, type KeyUse, keyAt, keyRange } from '../../engine/key-specs.js';
import { error, OK, type Reply } from '../../protocol/reply.js';
import { KEEP_EXPIRY } from '../../store/database.js';
import { bytesOfString, isString } from '../../store/types/string/string.js';
import type { Value } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import type { Int64 } from '../../support/integers.js';
import { isKeyword, keywordOf, rangedIntegerArg } from '../kit/arguments.js';
import {
  AT_MS,
  deadlineArg,
  deleteAndLog,
  expireAt,
  expireAtOnce,
  hasCome,
  IN_MS,
  IN_SECONDS,
  persist,
  TIME_FORMS,
  type TimeForm,
} from '../kit/expiry.js';
import { family, isLogging, OVERWRITES, READS, READS_AND_UPDATES, TAKES, UPDATES } from '../kit/family.js';
import { asString, copyOut, findString, overwrite, read } from '../kit/lookup.js';
import { COMPARISONS, type Comparison, holds } from './comparisons.js';

/** The options of SET, MSETEX and GETEX. Each may be repeated, but not joined by a rival. */
interface Options {
  condition: string | undefined;
  comparison: Comparison | undefined;
  operand: Bytes;
  returnsOld: boolean;
  /** A time form, or the command's keyword that needs no time. */
  expiry: TimeForm | 'keepttl' | 'persist' | undefined;
  time: Bytes;
}

function comparisonArg(client: Client, word: string, { condition, comparison }: Options): Comparison | undefined {
  const named = COMPARISONS.get(word);
  if (named === undefined || condition !== undefined) return undefined;
  if (client.knows('setsOnAnyComparison')) return (comparison ?? named) === named ? named : undefined;
  return word === 'ifeq' && comparison === undefined && client.knows('setsIfEqual') ? named : undefined;
}

function optionsArg(client: Client, args: Bytes[], start: number, command: 'set' | 'msetex' | 'getex'): Options {
  const options: Options = {
    condition: undefined,
    comparison: undefined,
    operand: '',
    returnsOld: false,
    expiry: undefined,
    time: '',
  };
  const timeless = command === 'getex' ? 'persist' : 'keepttl';
  for (let at = start; at < args.length; at++) {
    const word = keywordOf(args[at]);
    const expiry = word === timeless ? timeless : TIME_FORMS.get(word);
    if (expiry !== undefined) {
      if ((options.expiry ?? expiry) !== expiry || (expiry !== timeless && ++at === args.length)) throw SYNTAX_ERROR;
      options.expiry = expiry;
      options.time = args[at];
    } else if (command !== 'getex' && (word === 'nx' || word === 'xx') && (options.condition ?? word) === word) {
      if (options.comparison !== undefined && !client.knows('setsOnAnyComparison')) throw SYNTAX_ERROR;
      options.condition = word;
    } else if (command !== 'set') throw SYNTAX_ERROR;
    else if (word === 'get') options.returnsOld = true;
    else {
      options.comparison = comparisonArg(client, word, options);
      if (options.comparison === undefined || ++at === args.length) throw SYNTAX_ERROR;
      options.operand = args[at];
    }
  }
  return options;
}

const asReply = (value: Value | undefined): Bytes | null =>
  value === undefined ? null : bytesOfString(asString(value)!);

const get = (client: Client, key: Bytes): Bytes | null => asReply(read(client, key));

function store(client: Client, key: Bytes, value: Bytes, expiry?: Int64 | typeof KEEP_EXPIRY): Reply {
  overwrite(client, key, value, expiry);
  client.changed(key, 'string', 'set', 1);
  return OK;
}

function storeUntil(client: Client, key: Bytes, value: Bytes, atMs: Int64, logged?: Bytes[]): Reply {
  store(client, key, value, atMs);
  client.announce(key, 'generic', 'expire');
  if (isLogging(client)) client.propagate(logged ?? ['SET', key, value, 'PXAT', `${atMs}`]);
  return OK;
}

const isAllowed = (client: Client, key: Bytes, condition: string | undefined): boolean =>
  condition === undefined || (client.lookup(key) === undefined) === (condition === 'nx');

const plainSet = (key: Bytes, value: Bytes, keepsExpiry: boolean): Bytes[] =>
  keepsExpiry ? ['SET', key, value, 'KEEPTTL'] : ['SET', key, value];

const withoutGet = (args: Bytes[]): Bytes[] => args.filter((arg, at) => at < 3 || !isKeyword(arg, 'get'));

function setWithOptions(client: Client, args: Bytes[]): Reply {
  const key = args[1];
  const { condition, comparison, operand, returnsOld, expiry, time } = optionsArg(client, args, 3, 'set');
  const atMs = typeof expiry === 'object' ? deadlineArg(client, time, expiry) : undefined;
  const old = returnsOld ? get(client, key) : null;
  if (!isAllowed(client, key, condition)) return old;
  if (comparison !== undefined && !holds(comparison, findString(client, key), operand)) return old;
  if (atMs === undefined) {
    store(client, key, args[2], expiry && KEEP_EXPIRY);
    if (comparison !== undefined) client.propagate(plainSet(key, args[2], expiry !== undefined));
    else if (returnsOld) client.propagate(withoutGet(args));
  } else if (client.engine.compat.setDeletesWhenPast && hasCome(client, atMs)) expireAtOnce(client, key);
  else {
    const isLoggedAsSent = expiry === AT_MS && comparison === undefined && client.engine.compat.logsAbsoluteSetAsSent;
    storeUntil(client, key, args[2], atMs, isLoggedAsSent ? withoutGet(args) : undefined);
  }
  return returnsOld ? old : OK;
}

function keysOfSet(args: readonly Bytes[]): KeyUse[] {
  const returnsOld = args.some((arg, at) => at >= 3 && isKeyword(arg, 'get'));
  return [{ index: 1, flags: (returnsOld ? READS_AND_UPDATES : OVERWRITES)[0].flags }];
}

function keysOfComparingSet(args: readonly Bytes[]): KeyUse[] {
  const uses = keysOfSet(args);
  const compares = args.some((arg, at) => at >= 3 && COMPARISONS.has(keywordOf(arg)));
  return compares && uses[0].flags === OVERWRITES[0].flags ? [{ index: 1, flags: UPDATES[0].flags }] : uses;
}

function getAndExpire(client: Client, args: Bytes[]): Reply {
  const key = args[1];
  const { expiry, time } = optionsArg(client, args, 2, 'getex');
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

const INVALID_KEY_COUNT = error('invalid numkeys value');
const VALKEY_INVALID_KEY_COUNT = error('invalid numkeys value or out of range');

function setManyWithOptions(client: Client, args: Bytes[]): number {
  const isValkey = client.engine.compat.product === 'valkey';
  const end =
    2 + 2 * rangedIntegerArg(args[1], 1, 2 ** 31 - 1, isValkey ? VALKEY_INVALID_KEY_COUNT : INVALID_KEY_COUNT);
  if (end > args.length) throw isValkey ? SYNTAX_ERROR : error('wrong number of key-value pairs');
  const { condition, expiry, time } = optionsArg(client, args, end, 'msetex');
  const atMs = typeof expiry === 'object' ? deadlineArg(client, time, expiry) : undefined;
  for (let at = 2; at < end; at += 2) if (!isAllowed(client, args[at], condition)) return 0;
  for (let at = 2; at < end; at += 2) {
    const key = args[at];
    overwrite(client, key, args[at + 1], atMs ?? (expiry && KEEP_EXPIRY));
    if (atMs !== undefined && !isValkey) client.announce(key, 'generic', 'expire');
    client.changed(key, 'string', 'set', 1);
    if (atMs !== undefined && isValkey) client.announce(key, 'generic', 'expire');
    if (!isLogging(client)) continue;
    const effect = plainSet(key, args[at + 1], expiry === 'keepttl');
    client.propagate(atMs === undefined ? effect : [...effect, 'PXAT', `${atMs}`]);
  }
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
    revisions: [{ since: 'redis-8.4', findKeys: keysOfComparingSet }],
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
    name: 'msetex',
    since: 'redis-8.4 valkey-9',
    arity: -4,
    flags: 'write denyoom quick',
    tips: 'request_policy:multi_shard response_policy:all_succeeded',
    keys: [countedKeys(1, 'OW update', 2)],
    run: setManyWithOptions,
  },
  {
    name: 'msetnx',
    arity: -3,
    flags: 'write denyoom quick',
    tips: 'request_policy:multi_shard response_policy:agg_min',
    revisions: [{ since: 'redis-7.2', tips: undefined }],
    keys: [keyRange(1, -1, 'OW insert', 2)],
    run: setManyIfAbsent,
  },
]);
