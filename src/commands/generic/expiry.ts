import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { excerpt } from '../../engine/errors.js';
import { error } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { type Int64, narrowToInt64 } from '../../support/integers.js';
import { int64Arg } from '../kit/arguments.js';
import { AT_MS, AT_SECOND, deadlineOf, expireAt, IN_MS, IN_SECONDS, persist, type TimeForm } from '../kit/expiry.js';
import { family, RANDOM_OUTPUT, READS, UPDATES } from '../kit/family.js';
import { inspect } from '../kit/lookup.js';

const NO_KEY = -2;
const NO_EXPIRY = -1;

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
