import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler } from '../../engine/command.js';
import { error } from '../../protocol/reply.js';
import { KEEP_EXPIRY } from '../../store/database.js';
import { bytesOfString } from '../../store/types/string/string.js';
import type { Bytes } from '../../support/bytes.js';
import { INT64_MIN, type Int64 } from '../../support/integers.js';
import { int64Arg, longDoubleArg } from '../kit/arguments.js';
import { family, READS_AND_UPDATES } from '../kit/family.js';
import { findString } from '../kit/lookup.js';
import { checkedFloatSum, checkedSum } from '../kit/sums.js';

function increment(client: Client, key: Bytes, step: Int64): Int64 {
  const old = findString(client, key);
  const sum = old === undefined ? step : checkedSum(typeof old === 'number' ? old : int64Arg(bytesOfString(old)), step);
  const value = typeof sum === 'number' ? sum : `${sum}`;
  if (old === undefined) client.db.set(key, value);
  else client.db.update(value);
  client.changed(key, 'string', 'incrby', 1);
  return sum;
}

function negatedArg(arg: Bytes): Int64 {
  const step = int64Arg(arg);
  // A subtraction, since negating a zero would give -0.
  if (typeof step === 'number') return 0 - step;
  if (step === INT64_MIN) throw error('decrement would overflow');
  return -step;
}

function incrementByFloat(client: Client, args: Bytes[]): Bytes {
  const key = args[1];
  const sum = checkedFloatSum(longDoubleArg(bytesOfString(findString(client, key) ?? 0)), longDoubleArg(args[2]));
  client.db.set(key, sum, KEEP_EXPIRY);
  client.changed(key, 'string', 'incrbyfloat', 1);
  client.propagate(['SET', key, sum, 'KEEPTTL']);
  return sum;
}

const counter = (name: string, arity: number, run: Handler): CommandDeclaration => ({
  name,
  arity,
  flags: 'write denyoom fast',
  keys: READS_AND_UPDATES,
  run,
});

export const counterCommands: readonly CommandDeclaration[] = family('string', [
  counter('incr', 2, (client, args) => increment(client, args[1], 1)),
  counter('decr', 2, (client, args) => increment(client, args[1], -1)),
  counter('incrby', 3, (client, args) => increment(client, args[1], int64Arg(args[2]))),
  counter('decrby', 3, (client, args) => increment(client, args[1], negatedArg(args[2]))),
  counter('incrbyfloat', 3, incrementByFloat),
]);
