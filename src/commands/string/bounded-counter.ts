import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { double, error, type Reply } from '../../protocol/reply.js';
import { KEEP_EXPIRY } from '../../store/database.js';
import { bytesOfString } from '../../store/types/string/string.js';
import type { Bytes } from '../../support/bytes.js';
import { addInt64, INT64_MAX, INT64_MIN, type Int64, narrowToInt64, parseInt64 } from '../../support/integers.js';
import {
  compareLongDoubles,
  type FiniteLongDouble,
  INFINITE,
  LARGEST_LONG_DOUBLE,
  negated,
  parseLongDouble,
  printLongDouble,
  sumOf,
} from '../../support/long-double.js';
import { ArgumentCursor, int64Arg, longDoubleArg } from '../kit/arguments.js';
import { deadlineArg, deleteAndLog, hasCome, TIME_FORMS, type TimeForm } from '../kit/expiry.js';
import { isLogging, READS_AND_UPDATES } from '../kit/family.js';
import { findString } from '../kit/lookup.js';

/** The numbers that INCREX counts in. */
interface Arithmetic<Amount> {
  readonly event: string;
  readonly zero: Amount;
  readonly least: Amount;
  readonly most: Amount;
  step(arg: Bytes): Amount;
  bound(arg: Bytes, name: string): Amount;
  stored(text: Bytes): Amount;
  compare(left: Amount, right: Amount): number;
  /** Undefined on overflow. */
  add(left: Amount, right: Amount): Amount | undefined;
  /** Throws on overflow. */
  subtract(left: Amount, right: Amount): Amount;
  text(amount: Amount): Bytes;
  reply(amount: Amount): Reply;
}

const fail = (message: string): never => {
  throw error(message);
};

const NOT_AN_INCREMENT = error('Increment is not an integer or out of range');

const INTEGERS: Arithmetic<Int64> = {
  event: 'incrby',
  zero: 0,
  least: INT64_MIN,
  most: INT64_MAX,
  step: (arg) => int64Arg(arg, NOT_AN_INCREMENT),
  bound: (arg, name) => parseInt64(arg) ?? fail(`${name} is not an integer or out of range`),
  stored: (text) => int64Arg(text),
  compare: (left, right) => (left < right ? -1 : left > right ? 1 : 0),
  add: addInt64,
  subtract: (left, right) => narrowToInt64(BigInt(left) - BigInt(right)) ?? fail('applied increment would overflow'),
  text: (amount) => `${amount}`,
  reply: (amount) => amount,
};

/** Beyond every finite long double. */
const ENDLESS: FiniteLongDouble = { mantissa: 1n, exponent: 16_384 };

const FLOATS: Arithmetic<FiniteLongDouble> = {
  event: 'incrbyfloat',
  zero: { units: 0, decimals: 0 },
  least: negated(LARGEST_LONG_DOUBLE),
  most: LARGEST_LONG_DOUBLE,
  step(arg) {
    const step = parseLongDouble(arg) ?? fail('Increment is not a valid float');
    return step === INFINITE ? fail('BYFLOAT increment cannot be Infinity') : step;
  },
  bound(arg, name) {
    const bound = parseLongDouble(arg) ?? fail(`${name} is not a valid float`);
    return bound !== INFINITE ? bound : arg[0] === '-' ? negated(ENDLESS) : ENDLESS;
  },
  stored(text) {
    const stored = longDoubleArg(text);
    return stored === INFINITE ? fail('value cannot be Infinity') : stored;
  },
  compare: compareLongDoubles,
  add: sumOf,
  subtract: (left, right) => sumOf(left, negated(right)) ?? fail('applied increment would be Infinity'),
  text: printLongDouble,
  reply(amount) {
    const text = printLongDouble(amount);
    return double(Number(text), () => text);
  },
};

class Options {
  isFloat = false;
  step: Bytes | undefined = undefined;
  lower: Bytes | undefined = undefined;
  upper: Bytes | undefined = undefined;
  saturates = false;
  /** ENX: only a key without an expiry gets one. */
  keepsExpiry = false;
  expiry: TimeForm | 'persist' | undefined = undefined;
  time: Bytes = '';
}

function optionsArg(args: Bytes[]): Options {
  const options = new Options();
  for (const rest = new ArgumentCursor(args, 2); rest.remaining > 0; ) {
    const word = rest.keyword();
    if ((word === 'byint' || word === 'byfloat') && options.step === undefined) {
      options.isFloat = word === 'byfloat';
      options.step = rest.next();
      // A bad step is refused before whatever follows it.
      (options.isFloat ? FLOATS : INTEGERS).step(options.step);
    } else if (word === 'lbound' && options.lower === undefined) options.lower = rest.next();
    else if (word === 'ubound' && options.upper === undefined) options.upper = rest.next();
    else if (word === 'saturate' && !options.saturates) options.saturates = true;
    else if (word === 'enx' && !options.keepsExpiry && options.expiry !== 'persist') options.keepsExpiry = true;
    else if (word === 'persist' && !options.keepsExpiry && options.expiry === undefined) options.expiry = word;
    else if (TIME_FORMS.has(word) && options.expiry === undefined) {
      options.expiry = TIME_FORMS.get(word);
      options.time = rest.next();
    } else throw SYNTAX_ERROR;
  }
  return options;
}

function store(client: Client, key: Bytes, text: Bytes, event: string, expiry: Int64 | 'persist' | undefined): void {
  const { db } = client;
  if (expiry !== undefined && expiry !== 'persist' && hasCome(client, expiry)) {
    if (db.peek(key) !== undefined) deleteAndLog(client, key, 1);
    return;
  }
  const losesExpiry = expiry === 'persist' && db.expiresAtMs(key) !== undefined;
  db.set(key, text, expiry === 'persist' ? undefined : (expiry ?? KEEP_EXPIRY));
  client.changed(key, 'string', event, 1);
  if (losesExpiry) client.announce(key, 'generic', 'persist');
  else if (expiry !== undefined && expiry !== 'persist') client.announce(key, 'generic', 'expire');
  if (!isLogging(client)) return;
  const option = expiry === undefined ? ['KEEPTTL'] : expiry === 'persist' ? [] : ['PXAT', `${expiry}`];
  client.propagate(['SET', key, text, ...option]);
}

function count<Amount>(client: Client, key: Bytes, options: Options, numbers: Arithmetic<Amount>): Reply {
  const step = numbers.step(options.step ?? '1');
  const lower = options.lower === undefined ? numbers.least : numbers.bound(options.lower, 'LBOUND');
  const upper = options.upper === undefined ? numbers.most : numbers.bound(options.upper, 'UBOUND');
  if (numbers.compare(lower, upper) > 0) throw error("LBOUND can't be greater than UBOUND");
  if (options.keepsExpiry && options.expiry === undefined) throw error('ENX flag requires an expiration');
  const expiry =
    typeof options.expiry === 'object' ? deadlineArg(client, options.time, options.expiry) : options.expiry;

  const found = findString(client, key);
  const old = found === undefined ? numbers.zero : numbers.stored(bytesOfString(found));
  const sum = numbers.add(old, step);
  const isHigh = sum === undefined ? numbers.compare(step, numbers.zero) > 0 : numbers.compare(sum, upper) > 0;
  const isWithin = sum !== undefined && !isHigh && numbers.compare(sum, lower) >= 0;
  if (!isWithin && !options.saturates) return [numbers.reply(old), numbers.reply(numbers.zero)];
  const result = isWithin ? sum : isHigh ? upper : lower;
  const applied = isWithin && !options.isFloat ? step : numbers.subtract(result, old);
  const keeps = options.keepsExpiry && client.db.expiresAtMs(key) !== undefined;
  store(client, key, numbers.text(result), numbers.event, keeps ? undefined : expiry);
  return [numbers.reply(result), numbers.reply(applied)];
}

export const increxCommand: CommandDeclaration = {
  name: 'increx',
  since: 'redis-8.8',
  arity: -2,
  flags: 'write denyoom fast',
  categories: 'string',
  keys: READS_AND_UPDATES,
  run(client, args) {
    const options = optionsArg(args);
    return options.isFloat ? count(client, args[1], options, FLOATS) : count(client, args[1], options, INTEGERS);
  },
};
