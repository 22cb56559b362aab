import type { Client } from '../../engine/client.js';
import { type ErrorReply, error } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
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

const NO_OPTIONS: readonly Bytes[] = [];

const invalidTime = (client: Client): ErrorReply => error(`invalid expire time in '${client.command!.name}' command`);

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
