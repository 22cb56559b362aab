// Removing hash fields whose time has passed, for commands that meet them and for active expiry.
import type { Database } from '../store/database.js';
import { ExpiringHash } from '../store/types/hash/expiring-hash.js';
import type { HashValue } from '../store/types/hash/hash.js';
import type { Bytes } from '../support/bytes.js';
import type { Engine } from './engine.js';
import { TO_ALL } from './unit.js';

export function holdsExpired({ store }: Engine, hash: HashValue): boolean {
  const { earliestExpiry } = hash;
  return earliestExpiry !== undefined && store.isPast(earliestExpiry);
}

export function isExpiredAt({ store }: Engine, hash: HashValue, position: number): boolean {
  const atMs = hash.expiryAt(position);
  return atMs !== undefined && store.isPast(atMs);
}

/** `reportExpiry` must follow the last removal. */
export function removeExpiredAt(engine: Engine, db: Database, key: Bytes, hash: HashValue, position: number): void {
  const { unit, stats } = engine;
  if (unit.effectsCommitted.isHeard) unit.addEffect(db.index, ['HDEL', key, hash.keyAt(position)], TO_ALL);
  hash.deleteAt(position);
  stats.expiredFields++;
}

export function reportExpiry({ unit }: Engine, db: Database, key: Bytes): void {
  unit.touch(db.index, key, 'expiry', undefined);
  unit.onEvent?.(db.index, key, 'hash', 'hexpired');
}

/** Gives the hash, or undefined if it was empty and is gone. */
export function unlessEmpty({ unit }: Engine, db: Database, key: Bytes, hash: HashValue): HashValue | undefined {
  if (hash.size > 0) return hash;
  db.delete(key);
  unit.onEvent?.(db.index, key, 'generic', 'del');
  return undefined;
}

/** Removes up to `most` expired fields, the earliest first, and the key with its last field. Gives their number. */
export function expireFields(engine: Engine, db: Database, key: Bytes, most: number, afterEach?: () => void): number {
  const hash = db.peek(key);
  if (!(hash instanceof ExpiringHash)) return 0;
  let count = 0;
  for (; count < most && holdsExpired(engine, hash); count++) {
    removeExpiredAt(engine, db, key, hash, hash.earliestPosition);
    if (hash.size > 0) afterEach?.();
  }
  if (count > 0) reportExpiry(engine, db, key);
  unlessEmpty(engine, db, key, hash);
  return count;
}
