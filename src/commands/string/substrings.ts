import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { requireRoomForBytes } from '../../engine/room.js';
import { error } from '../../protocol/reply.js';
import { type AnyString, lengthOfString, sliceOfString } from '../../store/types/string/string.js';
import type { Bytes } from '../../support/bytes.js';
import { integerArg } from '../kit/arguments.js';
import { family, INSERTS, INSPECTS, READS, UPDATES } from '../kit/family.js';
import { findString } from '../kit/lookup.js';
import { editable, fromStart, longestString, spanArgs } from '../kit/strings.js';

const TOO_LONG = error('string exceeds maximum allowed size (proto-max-bulk-len)');

function writeAt(client: Client, key: Bytes, value: AnyString, offset: number, bytes: Bytes, event: string): number {
  if (offset + bytes.length > longestString(client)) throw TOO_LONG;
  const target = editable(client, key, value, offset + bytes.length);
  target.write(offset, bytes);
  client.changed(key, 'string', event, 1);
  return target.size;
}

function append(client: Client, args: Bytes[]): number {
  const value = findString(client, args[1]);
  if (value !== undefined) return writeAt(client, args[1], value, lengthOfString(value), args[2], 'append');
  client.db.set(args[1], args[2]);
  client.changed(args[1], 'string', 'append', 1);
  return args[2].length;
}

function setRange(client: Client, args: Bytes[]): number {
  const offset = integerArg(args[2]);
  if (offset < 0) throw error('offset is out of range');
  const value = findString(client, args[1]) ?? '';
  return args[3] === '' ? lengthOfString(value) : writeAt(client, args[1], value, offset, args[3], 'setrange');
}

function getRange(client: Client, args: Bytes[]): Bytes {
  const { start, end, isBackwards } = spanArgs(args[2], args[3]);
  const value = findString(client, args[1]) ?? '';
  const length = lengthOfString(value);
  const from = fromStart(start, length);
  const to = Math.min(fromStart(end, length) + 1, length);
  if (isBackwards || from >= to) return '';
  requireRoomForBytes(client, to - from);
  return sliceOfString(value, from, to);
}

export const substringCommands: readonly CommandDeclaration[] = family('string', [
  { name: 'append', arity: 3, flags: 'write denyoom fast', keys: INSERTS, run: append },
  { name: 'setrange', arity: 4, flags: 'write denyoom', keys: UPDATES, run: setRange },
  { name: 'getrange', arity: 4, flags: 'readonly', keys: READS, run: getRange },
  { name: 'substr', arity: 4, flags: 'readonly', keys: READS, run: getRange },
  {
    name: 'strlen',
    arity: 2,
    flags: 'readonly fast',
    keys: INSPECTS,
    run: (client, args) => lengthOfString(findString(client, args[1]) ?? ''),
  },
]);
