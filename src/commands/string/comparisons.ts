// Compare-and-set: the conditions that SET and DELEX share, and the commands that exist for them.
import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { wrongArity } from '../../engine/errors.js';
import { keyAt } from '../../engine/key-specs.js';
import { error, type Reply } from '../../protocol/reply.js';
import {
  type AnyString,
  bytesOfString,
  isString,
  lengthOfString,
  viewOfString,
} from '../../store/types/string/string.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { xxh3 } from '../../support/xxh3.js';
import { keywordOf } from '../kit/arguments.js';
import { deleteAndLog } from '../kit/expiry.js';
import { family, READS } from '../kit/family.js';
import { findString, read } from '../kit/lookup.js';

const DIGEST_LENGTH = 16;

const digestOf = (value: AnyString): Bytes =>
  xxh3(viewOfString(value, 0, lengthOfString(value)))
    .toString(16)
    .padStart(DIGEST_LENGTH, '0');

const hasBytes = (value: AnyString, bytes: Bytes): boolean =>
  lengthOfString(value) === bytes.length && bytesOfString(value) === bytes;

function hasDigest(value: AnyString, digest: Bytes): boolean {
  if (digest.length !== DIGEST_LENGTH) throw error(`must be exactly ${DIGEST_LENGTH} hexadecimal characters`);
  return digestOf(value) === lowerAscii(digest);
}

export interface Comparison {
  readonly matches: (value: AnyString, operand: Bytes) => boolean;
  /** Whether it holds on a match, or on anything else, which a missing key is too. */
  readonly wantsMatch: boolean;
}

export const COMPARISONS: ReadonlyMap<string, Comparison> = new Map([
  ['ifeq', { matches: hasBytes, wantsMatch: true }],
  ['ifne', { matches: hasBytes, wantsMatch: false }],
  ['ifdeq', { matches: hasDigest, wantsMatch: true }],
  ['ifdne', { matches: hasDigest, wantsMatch: false }],
]);

export const holds = ({ matches, wantsMatch }: Comparison, value: AnyString | undefined, operand: Bytes): boolean =>
  (value !== undefined && matches(value, operand)) === wantsMatch;

function deleteIf(client: Client, key: Bytes, isMet: boolean): number {
  if (isMet) deleteAndLog(client, key, 1);
  return isMet ? 1 : 0;
}

function deleteOnCondition(client: Client, args: Bytes[]): number {
  if (args.length !== 2 && args.length !== 4) throw wrongArity('delex');
  const value = args.length === 2 ? client.lookup(args[1]) : read(client, args[1]);
  if (value === undefined || args.length === 2) return deleteIf(client, args[1], value !== undefined);
  if (!isString(value)) throw error('Key should be of string type if conditions are specified');
  const comparison = COMPARISONS.get(keywordOf(args[2]));
  if (comparison === undefined) throw error('Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE');
  return deleteIf(client, args[1], holds(comparison, value, args[3]));
}

function deleteIfEqual(client: Client, args: Bytes[]): number {
  const value = findString(client, args[1]);
  return deleteIf(client, args[1], value !== undefined && hasBytes(value, args[2]));
}

function digest(client: Client, args: Bytes[]): Reply {
  const value = findString(client, args[1]);
  return value === undefined ? null : digestOf(value);
}

export const comparisonCommands: readonly CommandDeclaration[] = family('string', [
  {
    name: 'delex',
    since: 'redis-8.4',
    arity: -2,
    flags: 'write fast',
    keys: [keyAt(1, 'RW delete variable_flags')],
    findKeys: (args) => [{ index: 1, flags: [COMPARISONS.has(keywordOf(args[2] ?? '')) ? 'RW' : 'RM', 'delete'] }],
    run: deleteOnCondition,
  },
  {
    name: 'delifeq',
    since: 'valkey-9',
    arity: 3,
    flags: 'write fast',
    keys: [keyAt(1, 'RM delete')],
    run: deleteIfEqual,
  },
  { name: 'digest', since: 'redis-8.4', arity: 2, flags: 'readonly fast', keys: READS, run: digest },
]);
