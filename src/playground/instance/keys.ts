import type { Engine } from '../../engine/engine.js';
import { PLAIN_STYLE, previewOf } from '../../features/diagnostics/preview.js';
import type { Database } from '../../store/database.js';
import { typeOfValue, type ValueType } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';

const MAX_SHOWN_KEYS = 100;

interface KeyRow {
  readonly name: string;
  readonly dbIndex: number;
  readonly type: ValueType;
  readonly value: string;
  readonly ttlSeconds: number | undefined;
}

export interface Keyspace {
  /** The first keys, by name. */
  readonly rows: KeyRow[];
  readonly count: number;
}

/** For each database, the names that are shown. Finding them reads every key, so it is done once for each change. */
export type FirstKeys = readonly (readonly Bytes[])[];

function smallestKeys({ keys }: Database, count: number): Bytes[] {
  let smallest: Bytes[] = [];
  let bound: Bytes | undefined;
  for (let position = 0; count > 0 && position < keys.size; position++) {
    const key = keys.keyAt(position);
    if ((bound !== undefined && key > bound) || smallest.push(key) < 2 * count) continue;
    smallest = smallest.sort().slice(0, count);
    bound = smallest.at(-1);
  }
  return smallest.sort().slice(0, count);
}

export function firstKeysOf({ store }: Engine): FirstKeys {
  let room = MAX_SHOWN_KEYS;
  return store.databases.map((db) => {
    const keys = smallestKeys(db, room);
    room -= keys.length;
    return keys;
  });
}

function rowsOf(db: Database, dbIndex: number, keys: readonly Bytes[], nowMs: number): KeyRow[] {
  return keys.flatMap((key) => {
    const value = db.peek(key);
    if (value === undefined) return [];
    const expiresAtMs = db.expiresAtMs(key);
    const ttlSeconds = expiresAtMs === undefined ? undefined : Math.ceil((Number(expiresAtMs) - nowMs) / 1000);
    return {
      name: PLAIN_STYLE.element(key),
      dbIndex,
      type: typeOfValue(value),
      value: previewOf(value, PLAIN_STYLE),
      ttlSeconds,
    };
  });
}

/** Reads the store itself, so that looking never shows in MONITOR or INFO. No script may be running. */
export function readKeyspace(engine: Engine, firstKeys: FirstKeys = firstKeysOf(engine)): Keyspace {
  return engine.dispatcher.runUnit(() => {
    const rows: KeyRow[] = [];
    let count = 0;
    for (const [dbIndex, db] of engine.store.databases.entries()) {
      rows.push(...rowsOf(db, dbIndex, firstKeys[dbIndex], engine.unit.nowMs));
      count += db.keys.size;
    }
    return { rows, count };
  });
}
