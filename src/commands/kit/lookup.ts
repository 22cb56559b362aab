import type { Client } from '../../engine/client.js';
import { WRONG_TYPE } from '../../engine/errors.js';
import { requireRoomForBytes } from '../../engine/room.js';
import type { EventClass } from '../../engine/unit.js';
import type { Database, KEEP_EXPIRY } from '../../store/database.js';
import { type AnyString, bytesOfString, isString } from '../../store/types/string/string.js';
import { type Container, typeOfValue, type Value, type ValueType } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import type { Int64 } from '../../support/integers.js';

type ContainerClass<Kind extends Container> = new () => Kind;

/** The collection at a key, or undefined if there is none. Throws WRONGTYPE for another type. */
export function find<Kind extends Container>(client: Client, key: Bytes, kind: ContainerClass<Kind>): Kind | undefined {
  return asKind(client.lookup(key), kind);
}

export function asKind<Kind extends Container>(value: Value | undefined, kind: ContainerClass<Kind>): Kind | undefined {
  if (value === undefined || value instanceof kind) return value;
  throw WRONG_TYPE;
}

export function asString(value: Value | undefined): AnyString | undefined {
  if (value === undefined || isString(value)) return value;
  throw WRONG_TYPE;
}

export const findString = (client: Client, key: Bytes): AnyString | undefined => asString(client.lookup(key));

/** A lookup that counts as a hit or miss even in a command that writes, as for the sources of SUNIONSTORE. */
export const read = (client: Client, key: Bytes): Value | undefined => client.countRead(key, client.db.get(key));

/** Like `read`, but eviction does not see it as a use of the key. */
export const inspect = (client: Client, key: Bytes): Value | undefined => client.countRead(key, client.db.peek(key));

/** Like `find`, but it stores an empty collection at a missing key. The caller must then add to it. */
export function findOrCreate<Kind extends Container>(client: Client, key: Bytes, kind: ContainerClass<Kind>): Kind {
  return find(client, key, kind) ?? create(client, key, kind);
}

export function create<Kind extends Container>(client: Client, key: Bytes, kind: ContainerClass<Kind>): Kind {
  const created = new kind();
  client.db.set(key, created);
  return created;
}

/** What a key holds before it is replaced. It is looked up only if an event may tell of that. */
export function typeToReplace({ engine }: Client, db: Database, key: Bytes): ValueType | undefined {
  const old = engine.unit.onEvent !== undefined && engine.compat.overwriteEvents ? db.peek(key) : undefined;
  return old === undefined ? undefined : typeOfValue(old);
}

export function announceReplaced(
  client: Client,
  key: Bytes,
  oldType: ValueType | undefined,
  value: Value,
  dbIndex?: number,
): void {
  if (oldType === undefined) return;
  client.announce(key, 'overwritten', 'overwritten', dbIndex);
  if (oldType !== typeOfValue(value)) client.announce(key, 'type_changed', 'type_changed', dbIndex);
}

/** Stores a value that takes the place of whatever the key held. */
export function overwrite(client: Client, key: Bytes, value: Value, expiry?: Int64 | typeof KEEP_EXPIRY): void {
  const { db } = client;
  const oldType = typeToReplace(client, db, key);
  db.set(key, value, expiry);
  announceReplaced(client, key, oldType, value);
}

/** Ends a command that stores its result, as `count` changes. An empty one deletes the key instead. Gives the size. */
export function storeResult(
  client: Client,
  key: Bytes,
  result: Container,
  eventClass: EventClass,
  event: string,
  count: number,
): number {
  if (result.size > 0) {
    overwrite(client, key, result);
    client.changed(key, eventClass, event, count);
  } else if (client.db.delete(key)) client.changed(key, 'generic', 'del', 1);
  return result.size;
}

/** A whole command of the form `HDEL key name...`. Gives the number of names that were there. */
export function deleteNamed(
  client: Client,
  args: Bytes[],
  kind: ContainerClass<Container & { delete(name: Bytes): boolean }>,
  eventClass: EventClass,
  event: string,
): number {
  const collection = find(client, args[1], kind);
  if (collection === undefined) return 0;
  let removed = 0;
  for (let at = 2; at < args.length; at++) if (collection.delete(args[at])) removed++;
  if (removed > 0) client.shrank(args[1], collection, eventClass, event, removed);
  return removed;
}

/** The bytes of a string, for a command that may ask for many. One that changes in place has to be copied. */
export function copyOut(client: Client, value: AnyString): Bytes {
  if (typeof value === 'object') requireRoomForBytes(client, value.size);
  return bytesOfString(value);
}
