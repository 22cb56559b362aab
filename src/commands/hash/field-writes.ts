// What the commands that change fields and their times share. Whatever was asked, the log gets only HSET, HDEL,
// HPEXPIREAT and HPERSIST: the oldest commands that hold the data, and the same in Redis and Valkey.
import type { Client } from '../../engine/client.js';
import { KEEP_EXPIRY } from '../../store/database.js';
import { ExpiringHash } from '../../store/types/hash/expiring-hash.js';
import type { HashValue } from '../../store/types/hash/hash.js';
import type { Bytes } from '../../support/bytes.js';
import type { Int64 } from '../../support/integers.js';
import { hasCome } from '../kit/expiry.js';
import { isLogging } from '../kit/family.js';
import { speaksValkey } from './field-arguments.js';

/** The key's hash in the form that holds times. The old handle must not be used afterwards. */
function asExpiring(client: Client, key: Bytes, hash: HashValue): ExpiringHash {
  if (hash instanceof ExpiringHash) return hash;
  // Valkey has no compact form for it.
  if (speaksValkey(client) && hash.isCompact) hash.body.markOutgrown();
  const expiring = ExpiringHash.from(hash);
  client.db.set(key, expiring, KEEP_EXPIRY);
  return expiring;
}

function logTime(client: Client, key: Bytes, atMs: Int64, fields: Bytes[], conditions: Bytes[] = []): void {
  if (!isLogging(client)) return;
  client.propagate(['HPEXPIREAT', key, `${atMs}`].concat(conditions, 'FIELDS', `${fields.length}`, fields));
}

/** Logs the value of a field that keeps its time, which HSET alone would take away. */
export function logKeepingTime(client: Client, key: Bytes, field: Bytes, value: Bytes, atMs: Int64 | undefined): void {
  client.propagate(['HSET', key, field, value]);
  if (atMs !== undefined) logTime(client, key, atMs, [field]);
}

/** Gives fields of one hash a time, or takes theirs away. A time that has come deletes them. */
export class Retiming {
  readonly deletes: boolean;
  private readonly fields: Bytes[] = [];

  constructor(
    private readonly client: Client,
    private readonly key: Bytes,
    public hash: HashValue,
    private readonly atMs: Int64 | undefined,
  ) {
    this.deletes = atMs !== undefined && hasCome(client, atMs);
  }

  /** Redis changes the form of the hash before it looks at any field, which OBJECT ENCODING shows. */
  prepare(): this {
    if (!speaksValkey(this.client)) this.hash = asExpiring(this.client, this.key, this.hash);
    return this;
  }

  get count(): number {
    return this.fields.length;
  }

  get event(): string {
    if (this.deletes) return speaksValkey(this.client) ? 'hexpired' : 'hdel';
    return this.atMs === undefined ? 'hpersist' : 'hexpire';
  }

  apply(position: number, field: Bytes): void {
    this.fields.push(field);
    if (this.deletes) {
      this.hash.deleteAt(position);
      this.client.engine.stats.expiredFields++;
    } else {
      const hash = asExpiring(this.client, this.key, this.hash);
      hash.setExpiryAt(position, this.atMs);
      this.hash = hash;
    }
  }

  private log(conditions?: Bytes[]): void {
    const { client, key, atMs, fields } = this;
    if (!isLogging(client)) return;
    if (this.deletes) for (const field of fields) client.propagate(['HDEL', key, field]);
    else if (atMs === undefined) client.propagate(['HPERSIST', key, 'FIELDS', `${fields.length}`].concat(fields));
    else logTime(client, key, atMs, fields, conditions);
  }

  /** Reports and logs what was applied, as `changeCount` changes. */
  finish(changeCount: number = this.count, conditions?: Bytes[]): void {
    if (this.count === 0) return;
    this.client.shrank(this.key, this.hash, 'hash', this.event, changeCount);
    this.log(conditions);
  }
}
