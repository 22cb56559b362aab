import { inspect } from 'node:util';
import type { Engine } from '../../engine/engine.js';
import { type ByType, byType } from '../../store/types/index.js';
import { LARGEST_ID, ZERO_ID } from '../../store/types/stream/id.js';
import { bytesOfString } from '../../store/types/string/string.js';
import { type Bytes, bytesToBuffer, bytesToText } from '../../support/bytes.js';

/** What a run ended with: a line for each actor's outcome, and for each key or element of one. */
export type Ending = readonly string[];

const WORD = /[\w+/=-]+(?:\.\d+)?/g;
const NUMBER_OR_DATE = /\b\d{4}-\d\d-\d\dT[\d:.]+Z|\b\d{10}(?:\d{3}){0,2}(?:\.\d+)?\b/g;
const DAY_MS = 86_400_000;
/** How far from the start a number is still taken for a time. */
const TIME_WINDOW_MS = 400 * DAY_MS;
const WHOLE = {
  depth: null,
  maxArrayLength: null,
  maxStringLength: null,
  breakLength: Number.POSITIVE_INFINITY,
  sorted: true,
};

function quoted(bytes: Bytes): string {
  const text = bytesToText(bytes);
  return text.includes('\ufffd') ? `0x${bytesToBuffer(bytes).toString('hex')}` : `"${text}"`;
}

const each = (size: number, line: (at: number) => string): string[] =>
  Array.from({ length: size }, (_, at) => line(at));

const ELEMENTS: ByType<undefined, string[]> = {
  string: (_, value) => [`= ${quoted(bytesOfString(value))}`],
  hash: (_, hash) => each(hash.size, (at) => `${quoted(hash.keyAt(at))} = ${quoted(hash.valueAt(at))}`),
  list: (_, list) => each(list.size, (at) => `[${at}] = ${quoted(list.at(at))}`),
  set: (_, set) => each(set.size, (at) => `has ${quoted(set.keyAt(at))}`),
  zset: (_, set) => each(set.size, (at) => `${quoted(set.keyAt(at))} scores ${set.scoreAt(at)}`),
  stream: (_, stream) => [
    'is a stream',
    ...Array.from(
      stream.range(ZERO_ID, LARGEST_ID, stream.size),
      ({ fields }, at) => `[${at}] = ${fields.map(quoted)}`,
    ),
  ],
};

/** Actors that run one after another finish later than those that overlap, so times cannot be compared. */
function withoutTimes(line: string, startMs: number): string {
  return line.replace(NUMBER_OR_DATE, (text) => {
    const readings = text.includes('T') ? [Date.parse(text)] : [1000, 1, 0.001].map((unit) => Number(text) * unit);
    return readings.some((ms) => ms > startMs - DAY_MS && ms < startMs + TIME_WINDOW_MS) ? '<time>' : text;
  });
}

/** A stack says where an error was made, and not what happened. */
const showOutcome = (value: unknown): string => inspect(value, WHOLE).replace(/\n\s+at [^\n]*/g, '');

export function endingOf(engine: Engine, outcomes: Record<string, unknown>, startMs: number): Ending {
  const lines = Object.entries(outcomes).map(([name, value]) => `${name} returned ${showOutcome(value)}`);
  for (const db of engine.store.databases) {
    for (const key of each(db.keys.size, (at) => db.keys.keyAt(at))) {
      const value = db.peek(key);
      if (value === undefined) continue;
      const name = quoted(key) + (db.index === 0 ? '' : ` (db ${db.index})`);
      for (const element of byType(ELEMENTS, undefined, value)) lines.push(`${name} ${element}`);
      if (db.expiresAtMs(key) !== undefined) lines.push(`${name} expires`);
    }
  }
  return lines.map((line) => withoutTimes(line, startMs));
}

export const wordsOf = (ending: Ending): Set<string> => new Set(ending.flatMap((line) => line.match(WORD) ?? []));

/**
 * The lines with each word outside `fixed` as `<id>`. A line for each such id lists where it occurs, so that one id
 * in two places differs from two ids.
 */
export function withoutIds(ending: Ending, fixed: ReadonlySet<string>): { lines: string[]; ids: string[] } {
  const places = new Map<string, string[]>();
  const lines = ending.map((line) => {
    const masked = line.replace(WORD, (word) => (fixed.has(word) ? word : '<id>'));
    for (const word of line.match(WORD) ?? []) {
      if (!fixed.has(word))
        places
          .set(word, places.get(word) ?? [])
          .get(word)!
          .push(masked);
    }
    return masked;
  });
  return { lines, ids: Array.from(places.values(), (where) => where.sort().join('\n')) };
}
