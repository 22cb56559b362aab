import { Dict } from '../store/dict.js';
import type { Bytes } from '../support/bytes.js';
import type { Client } from './client.js';

/** Which clients care about which keys, each key's clients in the order that they came. */
export class KeyRegistry<Entry> {
  /** Distinct keys, over all databases. */
  size = 0;
  private readonly byDatabase: (Dict<Map<Client, Entry>> | undefined)[] = [];

  has(dbIndex: number, key: Bytes): boolean {
    return this.size > 0 && this.get(dbIndex, key) !== undefined;
  }

  get(dbIndex: number, key: Bytes): Map<Client, Entry> | undefined {
    return this.byDatabase[dbIndex]?.get(key);
  }

  keysOf(dbIndex: number): Bytes[] {
    const dict = this.byDatabase[dbIndex];
    return dict ? Array.from({ length: dict.size }, (_, position) => dict.keyAt(position)) : [];
  }

  /** Gives false, and keeps the earlier entry, if the client is already there. */
  add(dbIndex: number, key: Bytes, client: Client, entry: Entry): boolean {
    this.byDatabase[dbIndex] ??= new Dict();
    const dict = this.byDatabase[dbIndex];
    let clients = dict.get(key);
    if (clients === undefined) {
      clients = new Map();
      dict.append(key, clients);
      this.size++;
    } else if (clients.has(client)) return false;
    clients.set(client, entry);
    return true;
  }

  remove(dbIndex: number, key: Bytes, client: Client): void {
    const dict = this.byDatabase[dbIndex];
    const position = dict?.find(key) ?? -1;
    if (dict === undefined || position < 0) return;
    const clients = dict.valueAt(position);
    if (!clients.delete(client) || clients.size > 0) return;
    dict.removeAt(position);
    this.size--;
  }
}
