// The arguments of the commands that name their fields after FIELDS. Redis up to 8.2, later Redis and Valkey each read
// them in their own order and words. A log or a primary may be any of them, so nothing that one accepts is refused there.
import type { Client } from '../../engine/client.js';
import { excerpt, SYNTAX_ERROR, wrongArity } from '../../engine/errors.js';
import { type ErrorReply, error } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { INT64_MAX, type Int64 } from '../../support/integers.js';
import { int64Arg, integerArg, isKeyword, keywordOf, rangedIntegerArg } from '../kit/arguments.js';
import { conditionsArg, deadlineOf, invalidTime, TIME_FORMS, type TimeForm } from '../kit/expiry.js';

const LATEST_REDIS_MS = 2 ** 46 - 1;
const INT32_MAX = 2 ** 31 - 1;

const NO_FIELDS_KEYWORD = error('Mandatory argument FIELDS is missing or not at the right position');
const COUNT_NOT_POSITIVE = error('Number of fields must be a positive integer');
const EXPIRE_COUNT_NOT_POSITIVE = error('Parameter `numFields` should be greater than 0');
const INVALID_COUNT = error('invalid number of fields');
const COUNT_MISMATCH = error('The `numfields` parameter must match the number of arguments');
export const VALKEY_COUNT_MISMATCH: ErrorReply = error(
  'numfields should be greater than 0 and match the provided number of fields',
);

/** What a command asks for. The fields, or fields and values, are the arguments from `start` up to `end`. */
export class FieldRequest {
  start = 0;
  end = 0;
  /** The options that take no argument, in lower case. */
  readonly words: string[] = [];
  form: TimeForm | undefined = undefined;
  time: Bytes = '';

  has(word: string): boolean {
    return this.words.includes(word);
  }
}

/** What sets HEXPIRE, HGETEX and HSETEX apart. */
export interface Syntax {
  readonly firstOption: number;
  /** Arguments for each field. */
  readonly width: number;
  /** The option that rules a time out. Without one, the command takes no time among its options. */
  readonly timeless?: 'persist' | 'keepttl';
  readonly conditions: readonly string[];
}

export const EXPIRE_SYNTAX: Syntax = { firstOption: 3, width: 1, conditions: ['nx', 'xx', 'gt', 'lt'] };
export const GET_SYNTAX: Syntax = { firstOption: 2, width: 1, timeless: 'persist', conditions: [] };
export const SET_SYNTAX: Syntax = { firstOption: 2, width: 2, timeless: 'keepttl', conditions: ['fnx', 'fxx'] };

export const speaksValkey = (client: Client): boolean => client.engine.compat.valkeyFieldExpiry;

export function fieldDeadlineArg(client: Client, arg: Bytes, form: TimeForm): Int64 {
  const amount = int64Arg(arg);
  const isRedis = !client.knows('valkeyFieldExpiry');
  if (amount < 0) throw isRedis ? error('invalid expire time, must be >= 0') : invalidTime(client);
  const atMs = deadlineOf(client, amount, form);
  if (isRedis && atMs > LATEST_REDIS_MS) throw invalidTime(client);
  return atMs;
}

/** Checks a FIELDS at a fixed place, and its count, as Redis does. */
export function checkRedisFields(args: Bytes[], at: number, notPositive: ErrorReply = COUNT_NOT_POSITIVE): void {
  if (!isKeyword(args[at], 'fields')) throw NO_FIELDS_KEYWORD;
  if (rangedIntegerArg(args[at + 1] ?? '', 1, INT64_MAX, notPositive) !== args.length - at - 2) throw COUNT_MISMATCH;
}

export function checkValkeyFields(args: Bytes[], at: number, width: number, mismatch: ErrorReply): void {
  if (!isKeyword(args[at], 'fields')) throw SYNTAX_ERROR;
  const count = integerArg(args[at + 1]);
  if (count === 0 || count * width !== args.length - at - 2) throw mismatch;
}

/** Takes the option at `at` into the request, and gives how many arguments that was: 0 for an unknown one. */
function takeRedisOption(client: Client, args: Bytes[], at: number, syntax: Syntax, request: FieldRequest): number {
  const { timeless, conditions } = syntax;
  const { isTrusted } = client;
  const word = keywordOf(args[at]);
  const form = timeless && TIME_FORMS.get(word);
  if (form !== undefined || word === timeless) {
    if (!isTrusted && (request.form !== undefined || request.has(timeless!))) {
      throw error(`Only one of EX, PX, EXAT, PXAT or ${timeless!.toUpperCase()} arguments can be specified`);
    }
  } else if (!conditions.includes(word) && !(isTrusted && (word === 'nx' || word === 'xx'))) return 0;
  else if (!isTrusted && syntax === SET_SYNTAX && conditions.some((rival) => request.has(rival))) {
    throw error('Only one of FXX or FNX arguments can be specified');
  }
  if (form === undefined) {
    if (!request.has(word)) request.words.push(word);
    return 1;
  }
  if (at + 1 === args.length) throw error('missing expire time');
  request.form = form;
  request.time = args[at + 1];
  // A bad time is refused before whatever follows it.
  fieldDeadlineArg(client, request.time, form);
  return 2;
}

function takeRedisFields(client: Client, args: Bytes[], at: number, syntax: Syntax, request: FieldRequest): void {
  const isExpire = syntax === EXPIRE_SYNTAX;
  if (request.start > 0) throw error('FIELDS keyword specified multiple times');
  if (isExpire && at + 2 >= args.length) throw error('FIELDS requires at least numfields and one field argument');
  if (at + 1 === args.length) throw wrongArity(client.command!.name);
  const count = isExpire
    ? rangedIntegerArg(args[at + 1], 1, INT32_MAX, EXPIRE_COUNT_NOT_POSITIVE)
    : rangedIntegerArg(args[at + 1], 1, INT32_MAX, INVALID_COUNT);
  request.start = at + 2;
  request.end = request.start + count * syntax.width;
  if (request.end !== args.length && !client.knows('fieldOptionsAnywhere')) throw wrongArity(client.command!.name);
  if (request.end > args.length) throw error('wrong number of arguments');
}

function readInAnyOrder(client: Client, args: Bytes[], syntax: Syntax, request: FieldRequest): void {
  for (let at = syntax.firstOption; at < args.length; ) {
    if (isKeyword(args[at], 'fields')) {
      takeRedisFields(client, args, at, syntax, request);
      at = request.end;
      continue;
    }
    const taken = takeRedisOption(client, args, at, syntax, request);
    if (taken === 0) throw error(`unknown argument: ${excerpt(args[at], args[at].length)}`);
    at += taken;
  }
  if (request.start === 0) throw error('missing FIELDS argument');
  if (syntax === EXPIRE_SYNTAX && request.words.length > 1 && !client.isTrusted) {
    throw error('Multiple condition flags specified');
  }
}

function readOneOption(client: Client, args: Bytes[], syntax: Syntax, request: FieldRequest): void {
  const at = syntax.firstOption + takeRedisOption(client, args, syntax.firstOption, syntax, request);
  if (at + 1 === args.length) throw wrongArity(client.command!.name);
  checkRedisFields(args, at, syntax === EXPIRE_SYNTAX ? EXPIRE_COUNT_NOT_POSITIVE : COUNT_NOT_POSITIVE);
  request.start = at + 2;
  request.end = args.length;
}

const VALKEY_RIVALS = new Map([
  ['nx', 'xx'],
  ['xx', 'nx'],
  ['fnx', 'fxx'],
  ['fxx', 'fnx'],
]);

function takeValkeyOptions(options: Bytes[], syntax: Syntax, request: FieldRequest): void {
  for (let at = 0; at < options.length; at++) {
    const word = keywordOf(options[at]);
    const form = TIME_FORMS.get(word);
    if (form !== undefined) {
      if ((request.form ?? form) !== form || request.has(syntax.timeless!) || ++at === options.length)
        throw SYNTAX_ERROR;
      request.form = form;
      request.time = options[at];
      continue;
    }
    const rival = syntax === SET_SYNTAX ? VALKEY_RIVALS.get(word) : undefined;
    const fits = word === syntax.timeless ? request.form === undefined : rival !== undefined && !request.has(rival);
    if (!fits) throw SYNTAX_ERROR;
    if (!request.has(word)) request.words.push(word);
  }
}

function readAsValkey(args: Bytes[], syntax: Syntax, request: FieldRequest): void {
  const at = args.findIndex((arg, index) => index >= syntax.firstOption && isKeyword(arg, 'fields'));
  if (at < 0 || at === args.length - 1) throw VALKEY_COUNT_MISMATCH;
  const options = args.slice(syntax.firstOption, at);
  if (syntax === EXPIRE_SYNTAX) request.words.push(...conditionsArg(options));
  else takeValkeyOptions(options, syntax, request);
  checkValkeyFields(args, at, syntax.width, VALKEY_COUNT_MISMATCH);
  request.start = at + 2;
  request.end = args.length;
}

export function fieldRequestArg(client: Client, args: Bytes[], syntax: Syntax): FieldRequest {
  const request = new FieldRequest();
  if (speaksValkey(client) && !client.isTrusted) readAsValkey(args, syntax, request);
  else if (syntax === SET_SYNTAX || client.knows('fieldOptionsAnywhere')) readInAnyOrder(client, args, syntax, request);
  else readOneOption(client, args, syntax, request);
  return request;
}
