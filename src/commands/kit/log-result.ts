import type { Client } from '../../engine/client.js';
import { encodeValue } from '../../rdb/payload.js';
import type { Bytes } from '../../support/bytes.js';
import { isLogging } from './family.js';

/** After `storeResult`, for a form of a command that older servers lack: logs what the key now holds in its place. */
export function logResult(client: Client, key: Bytes): void {
  if (client.writeReport === 0 || !isLogging(client)) return;
  const value = client.db.peek(key);
  client.propagate(value === undefined ? ['DEL', key] : ['RESTORE', key, '0', encodeValue(value), 'REPLACE']);
}
