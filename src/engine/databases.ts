import type { Database } from '../store/database.js';
import type { Client } from './client.js';
import { isAbsent } from './watches.js';

/** Reports the keys that anybody waits on and that either database holds, as the contents of `index` change hands. */
function touchAwaitedKeys(client: Client, index: number, replacement: Database | undefined): void {
  const { watches, blocking, unit, store } = client.engine;
  for (const key of [...watches.keys.keysOf(index), ...blocking.keys.keysOf(index)]) {
    if (replacement !== undefined && !isAbsent(replacement, key)) unit.touch(index, key, 'swap', client);
    else if (store.databases[index].holds(key)) unit.touch(index, key, 'flush', client);
  }
}

export function flushDatabase(client: Client, index: number): void {
  touchAwaitedKeys(client, index, undefined);
  client.wrote(client.engine.store.databases[index].keys.size);
  client.engine.store.flush(index);
}

export function swapDatabases(client: Client, first: number, second: number): void {
  const { store } = client.engine;
  client.wrote(1);
  if (first === second) return;
  touchAwaitedKeys(client, first, store.databases[second]);
  touchAwaitedKeys(client, second, store.databases[first]);
  store.swap(first, second);
}
