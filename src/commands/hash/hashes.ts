import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { wrongArity } from '../../engine/errors.js';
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
import { create, deleteNamed, find, findOrCreate } from '../kit/lookup.js';
import { randomPosition, sampleArgs, samplePositions } from '../kit/sampling.js';
import { scanCollection } from '../kit/scanning.js';
import { checkedFloatSum, checkedSum } from '../kit/sums.js';

const FIELD_NOT_AN_INTEGER = error('hash value is not an integer');
const FIELD_NOT_A_FLOAT = error('hash value is not a float');

/** Gives the number of new fields. */
function setFields(client: Client, args: Bytes[]): number {
  if (args.length % 2 === 1) throw wrongArity(client.command!.name);
  const hash = findOrCreate(client, args[1], HashValue);
  let added = 0;
  for (let index = 2; index < args.length; index += 2) if (hash.set(args[index], args[index + 1])) added++;
  client.changed(args[1], 'hash', 'hset', args.length / 2 - 1);
  return added;
}

const deleteFields = (client: Client, args: Bytes[]): number => deleteNamed(client, args, HashValue, 'hash', 'hdel');

/** Sets the field that `args` name, in a hash that was already looked up. */
function setField(client: Client, args: Bytes[], hash: HashValue | undefined, value: Bytes, event: string): void {
  (hash ?? create(client, args[1], HashValue)).set(args[2], value);
  client.changed(args[1], 'hash', event, 1);
}

function setIfAbsent(client: Client, args: Bytes[]): number {
  const hash = find(client, args[1], HashValue);
  if (hash?.get(args[2]) !== undefined) return 0;
  setField(client, args, hash, args[3], 'hset');
  return 1;
}

function increment(client: Client, args: Bytes[]): Reply {
  const step = int64Arg(args[3]);
  const hash = find(client, args[1], HashValue);
  const position = hash?.find(args[2]) ?? -1;
  const sum = position < 0 ? step : checkedSum(int64Arg(hash!.valueAt(position), FIELD_NOT_AN_INTEGER), step);
  if (position < 0) (hash ?? create(client, args[1], HashValue)).add(args[2], `${sum}`);
  else hash!.setAt(position, `${sum}`);
  client.changed(args[1], 'hash', 'hincrby', 1);
  return sum;
}

function incrementByFloat(client: Client, args: Bytes[]): Reply {
  const step = longDoubleArg(args[3]);
  if (step === INFINITE) throw error('value is NaN or Infinity');
  const hash = find(client, args[1], HashValue);
  const sum = checkedFloatSum(longDoubleArg(hash?.get(args[2]) ?? '0', FIELD_NOT_A_FLOAT), step);
  setField(client, args, hash, sum, 'hincrbyfloat');
  client.propagate(['HSET', args[1], args[2], sum]);
  return sum;
}

const getField = (client: Client, args: Bytes[]): Bytes | null =>
  find(client, args[1], HashValue)?.get(args[2]) ?? null;

function getFields(client: Client, args: Bytes[]): Reply {
  const fields = find(client, args[1], HashValue);
  const values: Reply[] = [];
  for (let index = 2; index < args.length; index++) {
    const value = fields?.get(args[index]) ?? null;
    // One long value may be named many times.
    if (value !== null) requireRoomForBytes(client, value.length);
    values.push(value);
  }
  return values;
}

function flatten(client: Client, hash: HashValue | undefined, part: 'fields' | 'values' | 'both'): Bytes[] {
  if (hash !== undefined) requireRoomForElements(client, hash, hash.size, 2 * STRING_BYTES);
  const flat: Bytes[] = [];
  for (let at = 0; hash !== undefined && at < hash.size; at++) {
    if (part !== 'values') flat.push(hash.keyAt(at));
    if (part !== 'fields') flat.push(hash.valueAt(at));
  }
  return flat;
}

function randomFields(client: Client, args: Bytes[]): Reply {
  const sample = args.length > 2 ? sampleArgs(args, 'withvalues') : undefined;
  const fields = find(client, args[1], HashValue);
  if (sample === undefined) return fields?.keyAt(randomPosition(client, fields.size)) ?? null;
  if (fields === undefined) return [];
  const { count, withValues } = sample;
  const lengthAt = (at: number): number => fields.keyAt(at).length + (withValues ? fields.valueAt(at).length : 0);
  const positions = samplePositions(client, fields.size, count, lengthAt);
  if (!withValues) return positions.map((at) => fields.keyAt(at));
  const pairAt = (at: number): Bytes[] => [fields.keyAt(at), fields.valueAt(at)];
  return client.protocol === 3 ? positions.map(pairAt) : positions.flatMap(pairAt);
}

const scanFields = (client: Client, args: Bytes[]): Reply =>
  scanCollection(client, args, () => {
    const hash = find(client, args[1], HashValue);
    if (hash === undefined) return undefined;
    const whole = hash.encoding === 'listpack' ? flatten(client, hash, 'both') : undefined;
    return { entries: hash, valueAt: (at) => hash.valueAt(at), whole };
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
