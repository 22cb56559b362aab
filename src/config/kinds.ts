import { type Bytes, bytesFromText, bytesToText, lowerAscii } from '../support/bytes.js';
import { INT64_MAX, parseInt64 } from '../support/integers.js';

/** A setting that cannot take a value. The message is the reason alone; whoever catches it says which setting and where. */
export class SettingError extends Error {}

/** How the values of a setting are read and written. */
export interface Kind<Value> {
  /** Whether a value is a list of words. Any other kind is given exactly one. */
  readonly isList?: boolean;
  /** Throws a `SettingError`. Values are never changed in place, so instances can share the defaults. */
  parse(words: readonly Bytes[], current: Value): Value;
  print(value: Value): Bytes;
}

export const INT32_MAX = 2 ** 31 - 1;
export const UINT32_MAX = 2 ** 32 - 1;
const UINT64_MAX = 2n ** 64n - 1n;

export const KB = 1024;
export const MB = 1024 * KB;

const UNIT_BYTES = { '': 1, b: 1, k: 1e3, kb: KB, m: 1e6, mb: MB, g: 1e9, gb: 1024 * MB };

export function reject(reason: string): never {
  throw new SettingError(reason);
}

/** Reads a size such as `100mb`. */
export function parseSize(word: Bytes): bigint | undefined {
  const match = /^(\d{0,127})([kmg]?b?)$/.exec(lowerAscii(word));
  if (!match) return undefined;
  const size = BigInt(match[1]) * BigInt(UNIT_BYTES[match[2] as keyof typeof UNIT_BYTES]);
  return size > UINT64_MAX ? UINT64_MAX : size;
}

function ranged(read: (word: Bytes) => number | bigint, min: number, max: number | bigint): Kind<number> {
  return {
    parse([word]) {
      const value = read(word);
      return value < min || value > max
        ? reject(`argument must be between ${min} and ${max} inclusive`)
        : Number(value);
    },
    // The largest 64-bit values round up as doubles.
    print: (value) => String(value > max ? max : BigInt(value)),
  };
}

export const integer = (min = 0, max: number | bigint = INT32_MAX): Kind<number> =>
  ranged((word) => parseInt64(word) ?? reject("argument couldn't be parsed into an integer"), min, max);

export const size = (min = 0, max: number | bigint = INT64_MAX): Kind<number> =>
  ranged((word) => parseSize(word) ?? reject('argument must be a memory value'), min, max);

export const INT: Kind<number> = integer();
export const LONG: Kind<number> = integer(0, INT64_MAX);
export const PORT: Kind<number> = integer(0, 65_535);
export const SIZE: Kind<number> = size();
export const UNSIGNED_SIZE: Kind<number> = size(0, UINT64_MAX);

/** Takes any value of `kind`, and keeps the nearest that can be honoured. */
export const clamped = (kind: Kind<number>, min: number, max: number): Kind<number> => ({
  parse: (words, current) => Math.min(Math.max(kind.parse(words, current), min), max),
  print: kind.print,
});

export const FILE_MODE: Kind<number> = {
  parse([word]) {
    if (!/^[0-7]+$/.test(word)) reject("argument couldn't be parsed as an octal number");
    const mode = Number.parseInt(word, 8);
    return mode > 0o777 ? reject('argument must be between 0 and 777 inclusive') : mode;
  },
  print: (mode) => mode.toString(8),
};

export const BOOLEAN: Kind<boolean> = {
  parse: ([word]) => (/^(yes|no)$/i.test(word) ? word.length === 3 : reject("argument must be 'yes' or 'no'")),
  print: (value) => (value ? 'yes' : 'no'),
};

export const oneOf = <const Choice extends string>(...choices: Choice[]): Kind<Choice> => ({
  parse: ([word]) =>
    choices.find((choice) => lowerAscii(choice) === lowerAscii(word)) ??
    reject(`argument(s) must be one of the following: ${choices.join(', ')}`),
  print: (choice) => choice,
});

/** Kept as bytes, to be compared with what clients send. */
export const BYTES: Kind<Bytes> = { parse: ([word]) => word, print: (value) => value };

/** Kept as text, to be handed to the operating system. */
export const TEXT: Kind<string> = { parse: ([word]) => bytesToText(word), print: bytesFromText };

/** A value of `kind` for which `faultOf` finds no fault. */
export const checked = <Value>(kind: Kind<Value>, faultOf: (value: Value) => string | undefined): Kind<Value> => ({
  ...kind,
  parse(words, current) {
    const value = kind.parse(words, current);
    const fault = faultOf(value);
    return fault === undefined ? value : reject(fault);
  },
});
