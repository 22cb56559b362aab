// How commands meet hash fields whose time has passed. Redis removes one that is read. Valkey, and any replica, hide it.
import type { Client } from '../../engine/client.js';
import { holdsExpired, isExpiredAt, removeExpiredAt, reportExpiry, unlessEmpty } from '../../engine/field-expiry.js';
import type { HashValue } from '../../store/types/hash/hash.js';
import type { Bytes } from '../../support/bytes.js';

export const expiresOnRead = ({ engine }: Client): boolean =>
  engine.store.deletesExpired && !engine.compat.valkeyFieldExpiry;

/** The position of a field that has not expired, or -1. */
export function findLive(client: Client, hash: HashValue | undefined, field: Bytes): number {
  const position = hash?.find(field) ?? -1;
  return position >= 0 && isExpiredAt(client.engine, hash!, position) ? -1 : position;
}

export function liveValue(client: Client, hash: HashValue | undefined, field: Bytes): Bytes | null {
  const position = findLive(client, hash, field);
  return position < 0 ? null : hash!.valueAt(position);
}

/** Removes those of the fields that have expired. It may leave the hash empty, for the caller to fill or delete. */
export function removeExpired(client: Client, key: Bytes, hash: HashValue, fields: readonly Bytes[]): void {
  const { engine, db } = client;
  const { size } = hash;
  for (const field of fields) {
    const position = hash.find(field);
    if (position >= 0 && isExpiredAt(engine, hash, position)) removeExpiredAt(engine, db, key, hash, position);
  }
  if (hash.size < size) reportExpiry(engine, db, key);
}

/** Comes before a read of `args` from `start` up to `end`. Gives the hash, unless its last field has expired. */
export function beforeRead(
  client: Client,
  key: Bytes,
  hash: HashValue | undefined,
  args: readonly Bytes[],
  start: number,
  end: number,
): HashValue | undefined {
  if (hash === undefined || !holdsExpired(client.engine, hash) || !expiresOnRead(client)) return hash;
  removeExpired(client, key, hash, args.slice(start, end));
  return unlessEmpty(client.engine, client.db, key, hash);
}
