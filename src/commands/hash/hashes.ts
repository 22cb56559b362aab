import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { wrongArity } from '../../engine/errors.js';
import { expireFields, holdsExpired, isExpiredAt, removeExpiredAt } from '../../engine/field-expiry.js';
import { requireRoomForBytes, requireRoomForElements, STRING_BYTES } from '../../engine/room.js';
import { error, map, OK, type Reply } from '../../protocol/reply.js';
import { HashValue } from '../../store/types/hash/hash.js';
import type { Bytes } from '../../support/bytes.js';
import { INFINITE } from '../../support/long-double.js';
import { int64Arg, longDoubleArg } from '../kit/arguments.js';
import {
  DRAWS,
  family,
  INSERTS,
  INSPECTS,
  RANDOM_OUTPUT,
  READS,
  READS_AND_UPDATES,
  REMOVES,
  UNORDERED_OUTPUT,
  UPDATES,
} from '../kit/family.js';
import { beforeRead, expiresOnRead, findLive, liveValue, removeExpired } from '../kit/fields.js';
import { create, find, findOrCreate } from '../kit/lookup.js';
import { randomPosition, sampleArgs, samplePositions } from '../kit/sampling.js';
import { scanCollection } from '../kit/scanning.js';
import { checkedFloatSum, checkedSum } from '../kit/sums.js';
import { speaksValkey } from './field-arguments.js';
import { logKeepingTime } from './field-writes.js';

const FIELD_NOT_AN_INTEGER = error('hash value is not an integer');
const FIELD_NOT_A_FLOAT = error('hash value is not a float');

/** Gives the number of new fields. */
function setFields(client: Client, args: Bytes[]): number {
  if (args.length % 2 === 1) throw wrongArity(client.command!.name);
  const hash = findOrCreate(client, args[1], HashValue);
  // To Redis, a field that has expired and is still held is not a new one.
  if (holdsExpired(client.engine, hash) && speaksValkey(client)) {
    removeExpired(
      client,
      args[1],
      hash,
      args.filter((_, at) => at > 0 && at % 2 === 0),
    );
  }
  let added = 0;
  for (let index = 2; index < args.length; index += 2) if (hash.set(args[index], args[index + 1])) added++;
  client.changed(args[1], 'hash', 'hset', args.length / 2 - 1);
  return added;
}

function deleteFields(client: Client, args: Bytes[]): number {
  const hash = find(client, args[1], HashValue);
  if (hash === undefined) return 0;
  const skipsExpired = holdsExpired(client.engine, hash) && speaksValkey(client);
  let removed = 0;
  for (let at = 2; at < args.length; at++) {
    const position = skipsExpired ? findLive(client, hash, args[at]) : hash.find(args[at]);
    if (position < 0) continue;
    hash.deleteAt(position);
    removed++;
  }
  if (removed > 0) client.shrank(args[1], hash, 'hash', 'hdel', removed);
  return removed;
}

/** The hash, for a command that reads the field that `args` name and then writes it. An expired one is gone. */
function findToUpdate(client: Client, args: Bytes[]): HashValue | undefined {
  const hash = find(client, args[1], HashValue);
  if (hash === undefined || !holdsExpired(client.engine, hash)) return hash;
  if (expiresOnRead(client)) return beforeRead(client, args[1], hash, args, 2, 3);
  removeExpired(client, args[1], hash, [args[2]]);
  return hash;
}

/** Writes the field that `args` name, which was looked for and found at `position`. It keeps its expiry. */
function putField(client: Client, args: Bytes[], hash: HashValue | undefined, position: number, value: Bytes): void {
  if (position < 0) (hash ?? create(client, args[1], HashValue)).add(args[2], value);
  else hash!.setAt(position, value);
}

function setIfAbsent(client: Client, args: Bytes[]): number {
  const hash = findToUpdate(client, args);
  if (hash !== undefined && hash.find(args[2]) >= 0) return 0;
  putField(client, args, hash, -1, args[3]);
  client.changed(args[1], 'hash', 'hset', 1);
  return 1;
}

function increment(client: Client, args: Bytes[]): Reply {
  const step = int64Arg(args[3]);
  const hash = findToUpdate(client, args);
  const position = hash?.find(args[2]) ?? -1;
  const sum = position < 0 ? step : checkedSum(int64Arg(hash!.valueAt(position), FIELD_NOT_AN_INTEGER), step);
  putField(client, args, hash, position, `${sum}`);
  client.changed(args[1], 'hash', 'hincrby', 1);
  return sum;
}

function incrementByFloat(client: Client, args: Bytes[]): Reply {
  const step = longDoubleArg(args[3]);
  if (step === INFINITE) throw error('value is NaN or Infinity');
  const hash = findToUpdate(client, args);
  const position = hash?.find(args[2]) ?? -1;
  const sum = checkedFloatSum(longDoubleArg(position < 0 ? '0' : hash!.valueAt(position), FIELD_NOT_A_FLOAT), step);
  putField(client, args, hash, position, sum);
  client.changed(args[1], 'hash', 'hincrbyfloat', 1);
  logKeepingTime(client, args[1], args[2], sum, position < 0 ? undefined : hash!.expiryAt(position));
  return sum;
}

const findToRead = (client: Client, args: Bytes[]): HashValue | undefined =>
  beforeRead(client, args[1], find(client, args[1], HashValue), args, 2, args.length);

const getField = (client: Client, args: Bytes[]): Bytes | null => liveValue(client, findToRead(client, args), args[2]);

function findToReadMany(client: Client, args: Bytes[]): HashValue | undefined {
  const { engine, db } = client;
  const hash = find(client, args[1], HashValue);
  if (hash === undefined || !holdsExpired(engine, hash)) return hash;
  const isQuiet = hash.size === 1 && args.includes(hash.keyAt(0), 2);
  if (!isQuiet || !expiresOnRead(client)) return beforeRead(client, args[1], hash, args, 2, args.length);
  removeExpiredAt(engine, db, args[1], hash, 0);
  engine.unit.touch(db.index, args[1], 'expiry', undefined);
  db.delete(args[1]);
  if (engine.compat.hmgetReportsDeletion) client.announce(args[1], 'generic', 'del');
  return undefined;
}

function getFields(client: Client, args: Bytes[]): Reply {
  const hash = findToReadMany(client, args);
  const values: Reply[] = [];
  for (let index = 2; index < args.length; index++) {
    const value = liveValue(client, hash, args[index]);
    // One long value may be named many times.
    if (value !== null) requireRoomForBytes(client, value.length);
    values.push(value);
  }
  return values;
}

function flatten(client: Client, hash: HashValue | undefined, part: 'fields' | 'values' | 'both'): Bytes[] {
  if (hash === undefined) return [];
  requireRoomForElements(client, hash, hash.size, 2 * STRING_BYTES);
  const hidesSome = holdsExpired(client.engine, hash);
  const flat: Bytes[] = [];
  for (let at = 0; at < hash.size; at++) {
    if (hidesSome && isExpiredAt(client.engine, hash, at)) continue;
    if (part !== 'values') flat.push(hash.keyAt(at));
    if (part !== 'fields') flat.push(hash.valueAt(at));
  }
  return flat;
}

/** `pick` draws from so many positions. It gets a second turn, among the live fields alone, if it met an expired one. */
function drawLive(client: Client, hash: HashValue, pick: (size: number) => number[]): number[] {
  const { engine } = client;
  const drawn = pick(hash.size);
  if (!holdsExpired(engine, hash) || !drawn.some((at) => isExpiredAt(engine, hash, at))) return drawn;
  const live: number[] = [];
  for (let at = 0; at < hash.size; at++) if (!isExpiredAt(engine, hash, at)) live.push(at);
  return live.length === 0 ? [] : pick(live.length).map((at) => live[at]);
}

function findToSample(client: Client, key: Bytes): HashValue | undefined {
  const hash = find(client, key, HashValue);
  if (hash === undefined || !holdsExpired(client.engine, hash) || !expiresOnRead(client)) return hash;
  const { size } = hash;
  return expireFields(client.engine, client.db, key, size) < size ? hash : undefined;
}

function randomFields(client: Client, args: Bytes[]): Reply {
  const sample = args.length > 2 ? sampleArgs(args, 'withvalues') : undefined;
  const fields = findToSample(client, args[1]);
  if (fields === undefined) return sample === undefined ? null : [];
  if (sample === undefined) {
    const [position] = drawLive(client, fields, (size) => [randomPosition(client, size)]);
    return position === undefined ? null : fields.keyAt(position);
  }
  const { count, withValues } = sample;
  const lengthAt = (at: number): number => fields.keyAt(at).length + (withValues ? fields.valueAt(at).length : 0);
  const positions = drawLive(client, fields, (size) => samplePositions(client, size, count, lengthAt));
  if (!withValues) return positions.map((at) => fields.keyAt(at));
  const pairAt = (at: number): Bytes[] => [fields.keyAt(at), fields.valueAt(at)];
  return client.protocol === 3 ? positions.map(pairAt) : positions.flatMap(pairAt);
}

const scanFields = (client: Client, args: Bytes[]): Reply =>
  scanCollection(client, args, () => {
    const hash = find(client, args[1], HashValue);
    if (hash === undefined) return undefined;
    const whole = hash.isCompact ? flatten(client, hash, 'both') : undefined;
    const isHidden = (at: number): boolean => isExpiredAt(client.engine, hash, at);
    return { entries: hash, valueAt: (at) => hash.valueAt(at), whole, isHidden };
  });

const lister = (name: string, list: (client: Client, hash: HashValue | undefined) => Reply): CommandDeclaration => ({
  name,
  arity: 2,
  flags: 'readonly',
  tips: UNORDERED_OUTPUT,
  keys: READS,
  run: (client, args) => list(client, find(client, args[1], HashValue)),
});

export const hashCommands: readonly CommandDeclaration[] = family('hash', [
  { name: 'hset', arity: -4, flags: 'write denyoom fast', keys: UPDATES, run: setFields },
  {
    name: 'hmset',
    arity: -4,
    flags: 'write denyoom fast',
    keys: UPDATES,
    run(client, args) {
      setFields(client, args);
      return OK;
    },
  },
  { name: 'hsetnx', arity: 4, flags: 'write denyoom fast', keys: INSERTS, run: setIfAbsent },
  { name: 'hincrby', arity: 4, flags: 'write denyoom fast', keys: READS_AND_UPDATES, run: increment },
  { name: 'hincrbyfloat', arity: 4, flags: 'write denyoom fast', keys: READS_AND_UPDATES, run: incrementByFloat },
  { name: 'hdel', arity: -3, flags: 'write fast', keys: REMOVES, run: deleteFields },
  { name: 'hget', arity: 3, flags: 'readonly fast', keys: READS, run: getField },
  { name: 'hmget', arity: -3, flags: 'readonly fast', keys: READS, run: getFields },
  {
    name: 'hexists',
    arity: 3,
    flags: 'readonly fast',
    keys: INSPECTS,
    run: (client, args) => (getField(client, args) === null ? 0 : 1),
  },
  {
    name: 'hstrlen',
    arity: 3,
    flags: 'readonly fast',
    keys: INSPECTS,
    run: (client, args) => getField(client, args)?.length ?? 0,
  },
  {
    name: 'hlen',
    arity: 2,
    flags: 'readonly fast',
    keys: INSPECTS,
    run: (client, args) => find(client, args[1], HashValue)?.size ?? 0,
  },
  lister('hkeys', (client, hash) => flatten(client, hash, 'fields')),
  lister('hvals', (client, hash) => flatten(client, hash, 'values')),
  lister('hgetall', (client, hash) => map(flatten(client, hash, 'both'))),
  { name: 'hrandfield', arity: -2, flags: 'readonly', ...DRAWS, keys: READS, run: randomFields },
  { name: 'hscan', arity: -3, flags: 'readonly', tips: RANDOM_OUTPUT, keys: READS, run: scanFields },
]);
