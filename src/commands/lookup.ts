import type { Client } from '../engine/client.js';
import { WRONG_TYPE } from '../engine/errors.js';
import type { Container } from '../store/container.js';
import type { Bytes } from '../support/bytes.js';

type ContainerClass<Kind extends Container> = new () => Kind;

/** The collection at a key, or undefined if there is none. Throws WRONGTYPE for another type. */
export function find<Kind extends Container>(client: Client, key: Bytes, kind: ContainerClass<Kind>): Kind | undefined {
  const value = client.lookup(key);
  if (value === undefined || value instanceof kind) return value;
  throw WRONG_TYPE;
}

/** Like `find`, but it stores an empty collection at a missing key. The caller must then add to it. */
export function findOrCreate<Kind extends Container>(client: Client, key: Bytes, kind: ContainerClass<Kind>): Kind {
  const found = find(client, key, kind);
  if (found !== undefined) return found;
  const created = new kind();
  client.db.set(key, created);
  return created;
}
