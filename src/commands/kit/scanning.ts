import type { Client } from '../../engine/client.js';
import { excerpt, SYNTAX_ERROR } from '../../engine/errors.js';
import { gather } from '../../engine/room.js';
import { error, type Reply } from '../../protocol/reply.js';
import type { Positions } from '../../store/memory/positions.js';
import { TYPE_NAMES } from '../../store/types/index.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { matchesGlob } from '../../support/glob.js';
import { parseInt64 } from '../../support/integers.js';
import { ArgumentCursor, integerArg } from './arguments.js';

const INVALID_CURSOR = error('invalid cursor');
const DEFAULT_COUNT = 10;
const CURSOR_LIMIT = 2 ** 64;

export interface ScanOptions {
  count: number;
  /** Unset when everything matches. */
  pattern: Bytes | undefined;
  /** In lower case. */
  type: string | undefined;
  /** NOVALUES or NOSCORES. */
  omitsValues: boolean;
}

/** An unsigned 64-bit number. In Redis 7.0, a minus sign wraps around. */
export function cursorArg(client: Client, text: Bytes): number {
  const { unsignedCursors } = client.engine.compat;
  if (unsignedCursors && (text === '' || (parseInt64(text) ?? 0) < 0)) throw INVALID_CURSOR;
  const arg = unsignedCursors ? text.replace(/^[\t-\r ]+(?=.)/, '') : text;
  if (!/^(?:[+-]?\d+)?$/.test(arg)) throw INVALID_CURSOR;
  const cursor = Math.abs(Number(arg));
  if (cursor > CURSOR_LIMIT || (cursor === CURSOR_LIMIT && BigInt(arg.replace(/^[+-]/, '')) >= CURSOR_LIMIT)) {
    throw INVALID_CURSOR;
  }
  return cursor > 0 && arg[0] === '-' ? CURSOR_LIMIT - cursor : cursor;
}

function typeArg(client: Client, arg: Bytes): string {
  const type = lowerAscii(arg);
  if (!client.engine.compat.scanChecksType || (TYPE_NAMES as string[]).includes(type)) return type;
  throw error(`unknown type name '${excerpt(arg, arg.length)}'`);
}

function requireCommand(client: Client, name: string, option: string): true {
  if (client.command!.name !== name) throw error(`${option} option can only be used in ${name.toUpperCase()}`);
  return true;
}

export function scanOptions(client: Client, args: readonly Bytes[], start: number, allowsType: boolean): ScanOptions {
  const { scansWithoutValues, scanNoScores } = client.engine.compat;
  const options: ScanOptions = { count: DEFAULT_COUNT, pattern: undefined, type: undefined, omitsValues: false };
  const rest = new ArgumentCursor(args, start);
  while (rest.remaining > 0) {
    if (rest.accept('count')) options.count = integerArg(rest.next());
    else if (rest.accept('match')) options.pattern = patternArg(rest.next());
    else if (allowsType && rest.accept('type')) options.type = typeArg(client, rest.next());
    else if (scansWithoutValues && rest.accept('novalues'))
      options.omitsValues = requireCommand(client, 'hscan', 'NOVALUES');
    else if (scanNoScores && rest.accept('noscores')) options.omitsValues = requireCommand(client, 'zscan', 'NOSCORES');
    else throw SYNTAX_ERROR;
    if (options.count < 1) throw SYNTAX_ERROR;
  }
  return options;
}

export const patternArg = (arg: Bytes): Bytes | undefined => (arg === '*' ? undefined : arg);

export const matches = (pattern: Bytes | undefined, name: Bytes): boolean =>
  pattern === undefined || matchesGlob(pattern, name);

export interface ScanSource {
  readonly entries: Positions;
  /** What follows each name in the reply. */
  readonly valueAt?: (position: number) => Bytes;
  /** For a collection that Redis keeps compact and returns in one go: all of it, flat and in order. */
  readonly whole?: Bytes[];
  readonly isHidden?: (position: number) => boolean;
}

/** HSCAN, SSCAN and ZSCAN. `open` looks the key up, and gives undefined if it is absent. */
export function scanCollection(client: Client, args: readonly Bytes[], open: () => ScanSource | undefined): Reply {
  const cursor = cursorArg(client, args[2]);
  const source = open();
  if (source === undefined) return ['0', []];
  const { count, pattern, omitsValues } = scanOptions(client, args, 3, false);
  const { entries, valueAt, whole, isHidden } = source;
  if (whole !== undefined) {
    const width = valueAt === undefined ? 1 : 2;
    const isWanted = (at: number): boolean => !omitsValues || at % width === 0;
    return ['0', whole.filter((_, at) => isWanted(at) && matches(pattern, whole[at - (at % width)]))];
  }
  const found: Bytes[] = [];
  const next = entries.scan(cursor, count, (position) => {
    const name = entries.keyAt(position);
    if (!matches(pattern, name) || isHidden?.(position)) return;
    gather(client, found, name);
    if (valueAt !== undefined && !omitsValues) gather(client, found, valueAt(position));
  });
  return [`${next}`, found];
}
