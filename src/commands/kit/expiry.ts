import type { Client } from '../../engine/client.js';
import { excerpt } from '../../engine/errors.js';
import { type ErrorReply, error } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { addInt64, type Int64, narrowToInt64 } from '../../support/integers.js';
import { int64Arg } from './arguments.js';
import { isLogging } from './family.js';

/** How a command states a time. */
export interface TimeForm {
  readonly unitMs: number;
  readonly isRelative: boolean;
}

export const IN_SECONDS: TimeForm = { unitMs: 1000, isRelative: true };
export const IN_MS: TimeForm = { unitMs: 1, isRelative: true };
export const AT_SECOND: TimeForm = { unitMs: 1000, isRelative: false };
export const AT_MS: TimeForm = { unitMs: 1, isRelative: false };

export const TIME_FORMS: ReadonlyMap<string, TimeForm> = new Map([
  ['ex', IN_SECONDS],
  ['px', IN_MS],
  ['exat', AT_SECOND],
  ['pxat', AT_MS],
]);

const NO_OPTIONS: readonly Bytes[] = [];

export const invalidTime = (client: Client): ErrorReply =>
  error(`invalid expire time in '${client.command!.name}' command`);

export function deadlineOf(client: Client, amount: Int64, { unitMs, isRelative }: TimeForm): Int64 {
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

/** Whether the time has come, and this instance is the one that decides on that. */
export const hasCome = (client: Client, atMs: Int64): boolean =>
  atMs <= client.nowMs && client.engine.store.deletesExpired && !(client.caller ?? client).isTrusted;

/** Deletes a key, if there is one, that is given a time which has come. */
export function expireAtOnce(client: Client, key: Bytes): void {
  if (!client.db.delete(key)) return;
  const { compat, stats } = client.engine;
  if (compat.pastTimesExpire) {
    stats.expiredKeys++;
    client.changed(key, 'expired', 'expired', 1);
  } else client.changed(key, 'generic', 'del', 1);
  client.propagate(['DEL', key]);
}

/** Gives a key that exists its expiry. A time that has come deletes it. */
export function expireAt(client: Client, key: Bytes, atMs: Int64, options: readonly Bytes[] = NO_OPTIONS): void {
  if (hasCome(client, atMs)) {
    expireAtOnce(client, key);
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

export function conditionsArg(options: Bytes[]): string[] {
  const unknown = options.find((arg) => !CONDITIONS.has(lowerAscii(arg)));
  if (unknown !== undefined) throw error(`Unsupported option ${excerpt(unknown, unknown.length)}`);
  const names = new Set(options.map(lowerAscii));
  if (names.has('nx') && names.size > 1) throw error('NX and XX, GT or LT options at the same time are not compatible');
  if (names.has('gt') && names.has('lt')) throw error('GT and LT options at the same time are not compatible');
  return [...names];
}

export const meetsConditions = (names: readonly string[], currentMs: Int64 | undefined, atMs: Int64): boolean =>
  names.every((name) => CONDITIONS.get(name)!(currentMs, atMs));
