import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { type KeyUse, keyAt } from '../../engine/key-specs.js';
import { error, type Reply } from '../../protocol/reply.js';
import { type AnyString, byteOfString, type StringValue } from '../../store/types/string/string.js';
import type { Bytes } from '../../support/bytes.js';
import { INT64_MAX, narrowToInt64, parseInt64 } from '../../support/integers.js';
import { ArgumentCursor, int64Arg, isKeyword } from '../kit/arguments.js';
import { family, READS, READS_AND_UPDATES } from '../kit/family.js';
import { asString, findString, read } from '../kit/lookup.js';
import { editable } from '../kit/strings.js';
import { bitOffsetArg } from './bitmaps.js';

const BAD_TYPE = error('Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.');
const OPERAND_COUNTS = new Map([
  ['get', 2],
  ['set', 3],
  ['incrby', 3],
  ['overflow', 1],
]);

interface Operation {
  readonly name: string;
  readonly isSigned: boolean;
  readonly width: number;
  readonly offset: number;
  readonly operand: bigint;
  readonly overflow: string;
}

function operationsArg(client: Client, args: Bytes[]): Operation[] {
  const operations: Operation[] = [];
  let overflow = 'wrap';
  for (const rest = new ArgumentCursor(args, 2); rest.remaining > 0; ) {
    const name = rest.keyword();
    if (!OPERAND_COUNTS.has(name) || rest.remaining < OPERAND_COUNTS.get(name)!) throw SYNTAX_ERROR;
    if (name === 'overflow') {
      overflow = rest.keyword();
      if (overflow !== 'wrap' && overflow !== 'sat' && overflow !== 'fail')
        throw error('Invalid OVERFLOW type specified');
      continue;
    }
    const type = rest.next();
    const isSigned = type[0] === 'i';
    const width = Number(parseInt64(type.slice(1)) ?? 0);
    if ((!isSigned && type[0] !== 'u') || width < 1 || width > (isSigned ? 64 : 63)) throw BAD_TYPE;
    const place = rest.next();
    const offset = place[0] === '#' ? bitOffsetArg(client, place.slice(1), width) : bitOffsetArg(client, place);
    operations.push({
      name,
      isSigned,
      width,
      offset,
      operand: name === 'get' ? 0n : BigInt(int64Arg(rest.next())),
      overflow,
    });
  }
  return operations;
}

const wrapped = ({ isSigned, width }: Operation, number: bigint): bigint =>
  isSigned ? BigInt.asIntN(width, number) : BigInt.asUintN(width, number);

const endByteOf = ({ offset, width }: Operation): number => Math.ceil((offset + width) / 8);
/** How many bits of the field's last byte lie after it. */
const slackOf = ({ offset, width }: Operation): bigint => BigInt(-(offset + width) & 7);

function readField(value: AnyString, operation: Operation): bigint {
  let bits = 0n;
  for (let at = operation.offset >>> 3; at < endByteOf(operation); at++)
    bits = (bits << 8n) | BigInt(byteOfString(value, at));
  return wrapped(operation, bits >> slackOf(operation));
}

function flipBits(value: StringValue, operation: Operation, difference: bigint): void {
  let bits = BigInt.asUintN(operation.width, difference) << slackOf(operation);
  for (let at = endByteOf(operation) - 1; bits !== 0n; at--, bits >>= 8n)
    value.setByte(at, value.byteAt(at) ^ Number(bits & 255n));
}

/** What the field will hold, or undefined if the operation fails. */
function resultOf(operation: Operation, old: bigint): bigint | undefined {
  const { name, isSigned, width, operand, overflow } = operation;
  const wanted = name === 'set' ? operand : old + operand;
  const result = wrapped(operation, wanted);
  if (result === wanted || overflow === 'wrap') return result;
  if (overflow === 'fail') return undefined;
  const max = (1n << BigInt(isSigned ? width - 1 : width)) - 1n;
  // Redis measures a SET in 64 bits that wrap, so some negative values saturate upwards.
  if (wanted > max || (name === 'set' && (!isSigned || max - wanted > INT64_MAX))) return max;
  return isSigned ? -max - 1n : 0n;
}

function update(client: Client, key: Bytes, operations: Operation[]): Reply {
  const end = operations.reduce((last, each) => (each.name === 'get' ? last : Math.max(last, endByteOf(each))), 0);
  const value = editable(client, key, findString(client, key) ?? '', end);
  let hasGrown = false;
  for (const operation of operations)
    if (operation.name !== 'get' && value.extend(endByteOf(operation))) hasGrown = true;
  let changeCount = 0;
  const replies = operations.map((operation): Reply => {
    const old = readField(value, operation);
    if (operation.name === 'get') return narrowToInt64(old)!;
    const result = resultOf(operation, old);
    if (result === undefined) return null;
    flipBits(value, operation, old ^ result);
    if (hasGrown || result !== old) changeCount++;
    return narrowToInt64(operation.name === 'set' ? old : result)!;
  });
  if (changeCount > 0) client.changed(key, 'string', 'setbit', changeCount);
  // Even when every operation fails the string is longer, which a log and a replica must learn.
  else if (hasGrown) client.wrote(0);
  return replies;
}

function bitField(client: Client, args: Bytes[], mayWrite: boolean): Reply {
  const operations = operationsArg(client, args);
  if (operations.some(({ name }) => name !== 'get')) {
    return mayWrite ? update(client, args[1], operations) : error('BITFIELD_RO only supports the GET subcommand');
  }
  const value = asString(read(client, args[1])) ?? '';
  return operations.map((operation) => narrowToInt64(readField(value, operation))!);
}

function keysOfBitField(args: readonly Bytes[]): KeyUse[] {
  let at = 2;
  while (at < args.length && (isKeyword(args[at], 'get') || isKeyword(args[at], 'overflow'))) {
    at += isKeyword(args[at], 'get') ? 3 : 2;
  }
  return [{ index: 1, flags: (at === args.length ? READS : READS_AND_UPDATES)[0].flags }];
}

export const bitFieldCommands: readonly CommandDeclaration[] = family('bitmap', [
  {
    name: 'bitfield',
    arity: -2,
    flags: 'write denyoom quick',
    keys: [keyAt(1, 'RW access update variable_flags')],
    findKeys: keysOfBitField,
    run: (client, args) => bitField(client, args, true),
  },
  {
    name: 'bitfield_ro',
    arity: -2,
    flags: 'readonly fast',
    keys: READS,
    run: (client, args) => bitField(client, args, false),
  },
]);
