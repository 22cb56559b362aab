import { type ErrorReply, error } from '../protocol/reply.js';
import type { Database } from '../store/database.js';
import type { Bytes } from '../support/bytes.js';
import type { Client } from './client.js';
import type { Engine } from './engine.js';
import { KeyRegistry } from './key-registry.js';
import { MEMORY_IS_SHORT } from './memory-watch.js';
import type { Change, ChangeCause } from './unit.js';

export interface Watch {
  readonly dbIndex: number;
  readonly key: Bytes;
  readonly sinceMs: number;
  /** The client's `requestCount` at the WATCH. */
  readonly atRequest: number;
  /** Missing, or expired but still held. */
  readonly wasAbsent: boolean;
}

/** Why an EXEC ran nothing. It names keys and clients, and never holds a value. */
export interface Abort {
  readonly cause: Exclude<ChangeCause, 'swap'> | 'queueing-error' | 'condition' | 'runtime-error';
  readonly key?: Bytes;
  readonly dbIndex?: number;
  readonly command?: string;
  readonly by?: { readonly id: number; readonly name: Bytes; readonly address: string };
  readonly script?: string;
  readonly watchedMs?: number;
  readonly watchedAtRequest?: number;
}

const MAX_WATCHES = 1_000_000;
/** What a watch takes, beside its key. */
const WATCH_BYTES = 400;
const TOO_MANY_WATCHES = error(`a connection cannot watch more than ${MAX_WATCHES} keys`);

export const isAbsent = (db: Database, key: Bytes): boolean => !db.holds(key) || db.isExpired(key);

/** The keys that connections WATCH. A write marks the watchers at its commit; expiry is also checked at EXEC. */
export class Watches {
  readonly keys = new KeyRegistry<Watch>();

  constructor(private readonly engine: Engine) {}

  /** Gives an error if the key cannot be watched. The next EXEC then fails, since it would run unguarded. */
  add(client: Client, key: Bytes): ErrorReply | undefined {
    if (client.conflict !== undefined) return undefined;
    if (!this.engine.memory.hasRoomToKeep(WATCH_BYTES + key.length)) return this.refuse(client, MEMORY_IS_SHORT);
    const { dbIndex, db } = client;
    const watch: Watch = {
      dbIndex,
      key,
      sinceMs: client.nowMs,
      atRequest: client.requestCount,
      wasAbsent: isAbsent(db, key),
    };
    if (this.keys.add(dbIndex, key, client, watch)) client.watches.push(watch);
    return client.watches.length > MAX_WATCHES ? this.refuse(client, TOO_MANY_WATCHES) : undefined;
  }

  clear(client: Client): void {
    this.unregister(client);
    client.conflict = undefined;
  }

  /** What stands in the way of this client's EXEC, if anything. */
  conflictOf(client: Client): Abort | undefined {
    for (const watch of client.watches) {
      const { dbIndex, key } = watch;
      if (watch.wasAbsent || !this.engine.store.databases[dbIndex].isExpired(key)) continue;
      const expiry: Change = {
        dbIndex,
        key,
        cause: 'expiry',
        client: undefined,
        command: undefined,
        script: undefined,
      };
      return this.abortOf(expiry, watch);
    }
    return client.conflict;
  }

  trip(changes: readonly Change[]): void {
    for (const change of changes) {
      const watchers = this.keys.get(change.dbIndex, change.key);
      if (watchers === undefined) continue;
      for (const [client, watch] of watchers) {
        if (this.isInvisible(change, watch)) continue;
        if (change.client === client && change.cause === 'write')
          this.engine.wroteWatchedKey.emit(client, change.command, change.key);
        client.conflict = this.abortOf(change, watch);
        // A doomed watcher leaves at once, so a hot key's next write does not visit it again.
        this.unregister(client);
      }
    }
  }

  /** Removing a key that had already expired changes nothing that the watcher saw. */
  private isInvisible({ cause, client, command }: Change, watch: Watch): boolean {
    if (!watch.wasAbsent || cause === 'swap') return false;
    // A replica learns of an expiry as a deletion.
    return cause !== 'write' || (client?.kind === 'primary' && (command?.name === 'del' || command?.name === 'unlink'));
  }

  private refuse(client: Client, refusal: ErrorReply): ErrorReply {
    this.unregister(client);
    client.conflict = { cause: 'queueing-error', command: 'watch' };
    return refusal;
  }

  private abortOf({ cause, key, dbIndex, command, client, script }: Change, watch: Watch): Abort {
    const by = client && { id: client.id, name: client.name, address: client.link.address };
    const watchedMs = this.engine.unit.nowMs - watch.sinceMs;
    return {
      cause: cause === 'swap' ? 'flush' : cause,
      key,
      dbIndex,
      command: command?.name,
      by,
      script,
      watchedMs,
      watchedAtRequest: watch.atRequest,
    };
  }

  private unregister(client: Client): void {
    if (client.watches.length === 0) return;
    for (const { dbIndex, key } of client.watches) this.keys.remove(dbIndex, key, client);
    client.watches = [];
  }
}
