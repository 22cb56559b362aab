import type { Engine } from '../../engine/engine.js';
import { PLAIN_STYLE, previewOf } from '../../features/diagnostics/preview.js';
import type { Database } from '../../store/database.js';
import { typeOfValue, type ValueType } from '../../store/value.js';

const MAX_SHOWN_KEYS = 100;

export interface KeyRow {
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

function rowsOf(db: Database, dbIndex: number, length: number, nowMs: number): KeyRow[] {
  const keys = Array.from({ length }, (_, position) => db.keys.keyAt(position));
  return keys.sort().flatMap((key) => {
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
export function readKeyspace(engine: Engine): Keyspace {
  return engine.dispatcher.runUnit(() => {
    const rows: KeyRow[] = [];
    let count = 0;
    for (const [dbIndex, db] of engine.store.databases.entries()) {
      rows.push(...rowsOf(db, dbIndex, Math.min(db.keys.size, MAX_SHOWN_KEYS - rows.length), engine.unit.nowMs));
      count += db.keys.size;
    }
    return { rows, count };
  });
}
