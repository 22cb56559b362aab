import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import type { Bytes } from '../../support/bytes.js';
import { type Int64, narrowToInt64 } from '../../support/integers.js';
import { int64Arg } from '../kit/arguments.js';
import {
  AT_MS,
  AT_SECOND,
  conditionsArg,
  deadlineOf,
  expireAt,
  IN_MS,
  IN_SECONDS,
  meetsConditions,
  persist,
  type TimeForm,
} from '../kit/expiry.js';
import { family, RANDOM_OUTPUT, READS, UPDATES } from '../kit/family.js';
import { inspect } from '../kit/lookup.js';

const NO_KEY = -2;
const NO_EXPIRY = -1;

function expire(client: Client, args: Bytes[], form: TimeForm): number {
  const conditions = args.length > 3 ? conditionsArg(args.slice(3)) : undefined;
  const atMs = deadlineOf(client, int64Arg(args[2]), form);
  if (client.lookup(args[1]) === undefined) return 0;
  if (conditions && !meetsConditions(conditions, client.db.expiresAtMs(args[1]), atMs)) return 0;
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
