// Hashes with field expiry. Redis and Valkey each have their own form, and both use the type 22.
import { ExpiringHash } from '../store/types/hash/expiring-hash.js';
import { HashValue } from '../store/types/hash/hash.js';
import type { Value } from '../store/value.js';
import type { Bytes } from '../support/bytes.js';
import { type Int64, parseInt64 } from '../support/integers.js';
import { malformed } from './format.js';
import { decodeListpack } from './listpack.js';
import type { RdbReader } from './reader.js';
import type { RdbWriter } from './writer.js';

export type FieldExpiryDialect = 'redis' | 'valkey';

/** The drafts are from Redis's release candidates for 7.4. */
const REDIS = { draftTable: 22, draftListpack: 23, table: 24, listpack: 25 } as const;
const VALKEY_TABLE = 22;
const VALKEY_NO_TIME = -1;
/** In the year 10889. Valkey's times go further. */
const LATEST_REDIS_MS = 2 ** 48 - 1;

/** Whether the value needs one of these forms. Any other hash is written as a plain one. */
export const hasFieldExpiry = (value: Value): value is ExpiringHash =>
  value instanceof HashValue && value.earliestExpiry !== undefined;

export const isExpiringHashType = (type: number, dialect: FieldExpiryDialect): boolean =>
  dialect === 'valkey' ? type === VALKEY_TABLE : type >= REDIS.draftTable && type <= REDIS.listpack;

export const expiringHashType = (dialect: FieldExpiryDialect): number =>
  dialect === 'valkey' ? VALKEY_TABLE : REDIS.table;

const forRedis = (atMs: Int64): number => Math.min(Number(atMs), LATEST_REDIS_MS);

/** Writes the start of the form that `expiringHashType` names, and gives what writes each field. */
export function startExpiringHash(
  writer: RdbWriter,
  hash: HashValue,
  dialect: FieldExpiryDialect,
): { count: number; write(at: number): void } {
  const isRedis = dialect === 'redis';
  const earliestMs = forRedis(hash.earliestExpiry!);
  if (isRedis) writer.timeMs(earliestMs);
  writer.length(hash.size);
  const write = (at: number): void => {
    const atMs = hash.expiryAt(at);
    if (isRedis) writer.length(atMs === undefined ? 0 : forRedis(atMs) - earliestMs + 1);
    writer.string(hash.keyAt(at));
    writer.string(hash.valueAt(at));
    if (!isRedis) writer.timeMs(atMs ?? VALKEY_NO_TIME);
  };
  return { count: hash.size, write };
}

function addField(hash: ExpiringHash, field: Bytes, value: Bytes, atMs: Int64 | undefined): void {
  if (hash.find(field) >= 0) throw malformed('a hash has a duplicate field');
  if (atMs !== undefined && atMs < 0) throw malformed('a hash field has a negative expiry');
  hash.add(field, value, atMs);
}

/** Zero stands for none. */
function redisTime(atMs: Int64 | undefined): Int64 | undefined {
  if (atMs === undefined || atMs > LATEST_REDIS_MS) throw malformed('a hash field has an invalid expiry');
  return atMs === 0 ? undefined : atMs;
}

function readRedisFields(reader: RdbReader, type: number, hash: ExpiringHash): void {
  // In a table, each time counts from the earliest, which is 1.
  const baseMs = type >= REDIS.table ? Number(reader.timeMs()) - 1 : 0;
  if (type === REDIS.table || type === REDIS.draftTable) {
    for (let left = reader.count(); left > 0; left--) {
      const stored = reader.length();
      addField(hash, reader.string(), reader.string(), redisTime(stored && stored + baseMs));
    }
    return;
  }
  const items = decodeListpack(reader.blob());
  if (items.length % 3 !== 0) throw malformed('a hash field lacks its value or its expiry');
  for (let at = 0; at < items.length; at += 3) {
    addField(hash, items[at], items[at + 1], redisTime(parseInt64(items[at + 2])));
  }
}

function readValkeyFields(reader: RdbReader, hash: ExpiringHash): void {
  hash.body.markOutgrown();
  for (let left = reader.count(); left > 0; left--) {
    const [field, value, atMs] = [reader.string(), reader.string(), reader.timeMs()];
    addField(hash, field, value, atMs === VALKEY_NO_TIME ? undefined : atMs);
  }
}

/** Fields whose time has passed are kept, for expiry to remove and to log. */
export function readExpiringHash(reader: RdbReader, type: number, dialect: FieldExpiryDialect): ExpiringHash {
  const hash = new ExpiringHash();
  if (dialect === 'valkey') readValkeyFields(reader, hash);
  else readRedisFields(reader, type, hash);
  return hash;
}
