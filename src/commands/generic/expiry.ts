import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { excerpt } from '../../engine/errors.js';
import { type ErrorReply, error } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { addInt64, type Int64, narrowToInt64 } from '../../support/integers.js';
import { int64Arg } from '../kit/arguments.js';
import { family, isLogging, RANDOM_OUTPUT, READS, UPDATES } from '../kit/family.js';
import { inspect } from '../kit/lookup.js';

/** How a command states a time. */
export interface TimeForm {
  readonly unitMs: number;
  readonly isRelative: boolean;
}

export const IN_SECONDS: TimeForm = { unitMs: 1000, isRelative: true };
export const IN_MS: TimeForm = { unitMs: 1, isRelative: true };
export const AT_SECOND: TimeForm = { unitMs: 1000, isRelative: false };
export const AT_MS: TimeForm = { unitMs: 1, isRelative: false };

const NO_OPTIONS: readonly Bytes[] = [];
const NO_KEY = -2;
const NO_EXPIRY = -1;

const invalidTime = (client: Client): ErrorReply => error(`invalid expire time in '${client.command!.name}' command`);

function deadlineOf(client: Client, amount: Int64, { unitMs, isRelative }: TimeForm): Int64 {
  const product = Number(amount) * unitMs;
  const ms = Number.isSafeInteger(product) ? product : narrowToInt64(BigInt(amount) * BigInt(unitMs));
  const atMs = ms !== undefined && isRelative ? addInt64(ms, client.nowMs) : ms;
  if (atMs === undefined) throw invalidTime(client);
  return atMs;
}

/** The Unix time in milliseconds that a string command's argument, which must be positive, stands for. */
export function deadlineArg(client: Client, arg: Bytes, form: TimeForm): Int64 {
  const amount = int64Arg(arg);
  if (amount <= 0) throw invalidTime(client);
  return deadlineOf(client, amount, form);
}

/** Gives a key that exists its expiry. A time that has come deletes it, where this instance decides on that. */
export function expireAt(client: Client, key: Bytes, atMs: Int64, options: readonly Bytes[] = NO_OPTIONS): void {
  if (atMs <= client.nowMs && client.engine.store.deletesExpired && !(client.caller ?? client).isTrusted) {
    deleteAndLog(client, key, 1);
    return;
  }
  client.db.setExpiry(key, atMs);
  client.changed(key, 'generic', 'expire', 1);
  if (isLogging(client)) client.propagate(['PEXPIREAT', key, `${atMs}`].concat(options));
}

export function deleteAndLog(client: Client, key: Bytes, count: number): void {
  client.db.delete(key);
  client.changed(key, 'generic', 'del', count);
  client.propagate(['DEL', key]);
}

export function persist(client: Client, key: Bytes): boolean {
  const hadExpiry = client.db.persist(key);
  if (hadExpiry) client.changed(key, 'generic', 'persist', 1);
  return hadExpiry;
}

/** Each option of EXPIRE, as a test of the current and the new time. */
const CONDITIONS = new Map<string, (currentMs: Int64 | undefined, atMs: Int64) => boolean>([
  ['nx', (currentMs) => currentMs === undefined],
  ['xx', (currentMs) => currentMs !== undefined],
  ['gt', (currentMs, atMs) => currentMs !== undefined && atMs > currentMs],
  ['lt', (currentMs, atMs) => currentMs === undefined || atMs < currentMs],
]);

function conditionsArg(args: Bytes[]): string[] {
  const unknown = args.slice(3).find((arg) => !CONDITIONS.has(lowerAscii(arg)));
  if (unknown !== undefined) throw error(`Unsupported option ${excerpt(unknown, unknown.length)}`);
  const names = new Set(args.slice(3).map(lowerAscii));
  if (names.has('nx') && names.size > 1) throw error('NX and XX, GT or LT options at the same time are not compatible');
  if (names.has('gt') && names.has('lt')) throw error('GT and LT options at the same time are not compatible');
  return [...names];
}

function expire(client: Client, args: Bytes[], form: TimeForm): number {
  const conditions = args.length > 3 ? conditionsArg(args) : undefined;
  const atMs = deadlineOf(client, int64Arg(args[2]), form);
  if (client.lookup(args[1]) === undefined) return 0;
  if (conditions?.some((name) => !CONDITIONS.get(name)!(client.db.expiresAtMs(args[1]), atMs))) return 0;
  expireAt(client, args[1], atMs, conditions && args.slice(3));
  return 1;
}

function timeToLive(client: Client, key: Bytes, { unitMs, isRelative }: TimeForm): Int64 {
  if (inspect(client, key) === undefined) return NO_KEY;
  const atMs = client.db.expiresAtMs(key);
  if (atMs === undefined) return NO_EXPIRY;
  const originMs = isRelative ? client.nowMs : 0;
  if (atMs <= originMs) return 0;
  if (typeof atMs === 'number') return Math.round((atMs - originMs) / unitMs);
  return narrowToInt64((atMs - BigInt(originMs - (unitMs >> 1))) / BigInt(unitMs))!;
}

const setter = (name: string, form: TimeForm): CommandDeclaration => ({
  name,
  arity: -3,
  flags: 'write fast',
  traits: form.isRelative ? [] : ['reads-clock'],
  keys: UPDATES,
  run: (client, args) => expire(client, args, form),
});

const getter = (name: string, form: TimeForm): CommandDeclaration => ({
  name,
  arity: 2,
  flags: 'readonly fast',
  tips: form.isRelative ? RANDOM_OUTPUT : undefined,
  keys: READS,
  run: (client, args) => timeToLive(client, args[1], form),
});

export const expiryCommands: readonly CommandDeclaration[] = family('keyspace', [
  setter('expire', IN_SECONDS),
  setter('pexpire', IN_MS),
  setter('expireat', AT_SECOND),
  setter('pexpireat', AT_MS),
  getter('ttl', IN_SECONDS),
  getter('pttl', IN_MS),
  getter('expiretime', AT_SECOND),
  getter('pexpiretime', AT_MS),
  {
    name: 'persist',
    arity: 2,
    flags: 'write fast',
    keys: UPDATES,
    run: (client, args) => (client.lookup(args[1]) !== undefined && persist(client, args[1]) ? 1 : 0),
  },
]);
