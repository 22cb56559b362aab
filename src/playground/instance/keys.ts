import type { Engine } from '../../engine/engine.js';
import type { Database } from '../../store/database.js';
import { HashValue } from '../../store/types/hash/hash.js';
import { ListValue } from '../../store/types/list/list.js';
import { SetValue } from '../../store/types/set/set.js';
import { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import { LARGEST_ID, ZERO_ID } from '../../store/types/stream/id.js';
import type { StreamValue } from '../../store/types/stream/stream.js';
import { isString, lengthOfString, sliceOfString } from '../../store/types/string/string.js';
import { typeOfValue, type Value, type ValueType } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import { showBytes, showWord } from './format.js';

const MAX_SHOWN_KEYS = 100;
const MAX_SHOWN_ELEMENTS = 8;
const MAX_SHOWN_BYTES = 120;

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

const word = (bytes: Bytes): string => showWord(bytes, MAX_SHOWN_BYTES);

function elementsOf(value: Value, length: number): string[] {
  const each = (show: (at: number) => string): string[] => Array.from({ length }, (_, at) => show(at));
  if (value instanceof ListValue) return each((at) => word(value.elements.at(at)));
  if (value instanceof SetValue) return each((at) => word(value.members.keyAt(at)));
  if (value instanceof HashValue) {
    return each((at) => `${word(value.fields.keyAt(at))}: ${word(value.fields.valueAt(at))}`);
  }
  if (value instanceof SortedSetValue) {
    const { members, scores } = value.entries(0, length);
    return each((at) => `${word(members[at])}: ${scores[at]}`);
  }
  return (value as StreamValue).range(ZERO_ID, LARGEST_ID, length).map(({ id }) => String(id));
}

function showValue(value: Value): string {
  if (isString(value)) {
    const length = lengthOfString(value);
    const shown = showBytes(sliceOfString(value, 0, Math.min(length, MAX_SHOWN_BYTES + 1)), MAX_SHOWN_BYTES);
    return shown.replace(/\(\d+ bytes\)$/, `(${length} bytes)`);
  }
  const elements = elementsOf(value, Math.min(value.size, MAX_SHOWN_ELEMENTS));
  if (value.size > elements.length) elements.push(`… ${value.size - elements.length} more`);
  return `[${elements.join(', ')}]`;
}

function rowsOf(db: Database, dbIndex: number, length: number, nowMs: number): KeyRow[] {
  const keys = Array.from({ length }, (_, position) => db.keys.keyAt(position));
  return keys.sort().flatMap((key) => {
    const value = db.peek(key);
    if (value === undefined) return [];
    const expiresAtMs = db.expiresAtMs(key);
    const ttlSeconds = expiresAtMs === undefined ? undefined : Math.ceil((Number(expiresAtMs) - nowMs) / 1000);
    return { name: word(key), dbIndex, type: typeOfValue(value), value: showValue(value), ttlSeconds };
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
