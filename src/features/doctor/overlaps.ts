import type { Client } from '../../engine/client.js';
import type { Bytes } from '../../support/bytes.js';

/** A check-and-set takes milliseconds. A watch this old most likely belongs to somebody else. */
export const STALE_WATCH_MS = 1000;
const MAX_KEYS_PER_CLIENT = 1024;

interface Loops {
  /** How many WATCH calls have named each key since the connection last had no watch. */
  readonly open: Map<Bytes, number>;
  /** The keys of watches that ended with no transaction of their own, and when. */
  readonly dropped: Map<Bytes, number>;
}

const isWatching = ({ watches, conflict }: Client): boolean => watches.length > 0 || conflict !== undefined;

/** Follows the connections that send WATCH while they already watch, as callers that share one do. */
export class Overlaps {
  /** Made on first need, so that other servers pay for no look-up. */
  private loops: WeakMap<Client, Loops> | undefined = undefined;

  /** For a WATCH request that is about to run. */
  noteWatch(client: Client, args: readonly Bytes[]): void {
    if (!isWatching(client)) {
      this.loops?.get(client)?.open.clear();
      return;
    }
    this.loops ??= new WeakMap();
    if (!this.loops.has(client)) this.loops.set(client, { open: new Map(), dropped: new Map() });
    const { open } = this.loops.get(client)!;
    const earlier = open.size === 0 ? client.watches.map(({ key }) => key) : [];
    for (const key of new Set(earlier.slice(0, MAX_KEYS_PER_CLIENT))) open.set(key, 1);
    for (const key of new Set(args.slice(1))) {
      if (open.size < MAX_KEYS_PER_CLIENT) open.set(key, (open.get(key) ?? 0) + 1);
    }
  }

  /** For an UNWATCH that is about to run. Whose it is cannot be told, so it may be that of any one caller of each key. */
  noteUnwatch(client: Client): void {
    const loops = this.loops?.get(client);
    if (loops !== undefined) drop(loops, client, () => true);
  }

  /** For an EXEC that is about to run. Gives a key of its own that has lost its watch to another caller. */
  noteExec(client: Client, keysOf: (client: Client) => Bytes[]): Bytes | undefined {
    const loops = this.loops?.get(client);
    if (loops === undefined || loops.open.size + loops.dropped.size === 0) return undefined;
    const keys = new Set(keysOf(client));
    const watched = new Set(client.watches.map(({ key }) => key));
    let unguarded: Bytes | undefined;
    for (const [key, droppedAtMs] of loops.dropped) {
      if (client.nowMs - droppedAtMs >= STALE_WATCH_MS) loops.dropped.delete(key);
      else if (keys.has(key) && !watched.has(key) && client.conflict === undefined) unguarded ??= key;
    }
    if (unguarded !== undefined) loops.dropped.delete(unguarded);
    drop(loops, client, (key) => keys.has(key));
    return unguarded;
  }
}

function drop({ open, dropped }: Loops, client: Client, isServed: (key: Bytes) => boolean): void {
  for (const [key, count] of isWatching(client) ? open : []) {
    if (count > Number(isServed(key)) && dropped.size < MAX_KEYS_PER_CLIENT) dropped.set(key, client.nowMs);
  }
  open.clear();
}
