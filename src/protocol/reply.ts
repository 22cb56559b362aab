import { type Bytes, mapBytes } from '../support/bytes.js';
import { formatShort } from '../support/short-float.js';

export type ProtocolVersion = 2 | 3;

/**
 * What a command answers, before it is encoded for a protocol version or converted for a script.
 * A string is a bulk string, a number or bigint is an integer, and null is the null bulk string.
 */
export type Reply = Bytes | number | bigint | boolean | null | Reply[] | TaggedReply;

export type TaggedReply = ErrorReply | TextReply | DoubleReply | ListReply | NullArrayReply;

/** Returned or thrown by a handler. It is no `Error`, since a stack trace would cost more than the command. */
export class ErrorReply {
  readonly kind = 'error';
  /** Starts with the error code, as in `ERR syntax error`. */
  readonly message: Bytes;
  /** It passes on an error that INFO errorstats has counted already. */
  isCounted = false;
  /** For a script that failed: its calls, innermost first. They are never sent with the reply. */
  traceback: (() => Bytes[]) | undefined = undefined;

  constructor(message: Bytes) {
    this.message = withoutLineBreaks(message);
  }

  get code(): Bytes {
    return this.message.split(' ', 1)[0];
  }
}

export class TextReply {
  constructor(
    /** A `verbatim` text starts with its format, as in `txt:`. A `raw` one is already encoded. */
    readonly kind: 'status' | 'verbatim' | 'big-number' | 'raw',
    readonly text: Bytes,
  ) {}
}

export class DoubleReply {
  readonly kind = 'double';

  constructor(
    readonly value: number,
    private readonly format: (value: number) => Bytes,
  ) {}

  get text(): Bytes {
    return this.format(this.value);
  }
}

export class ListReply {
  constructor(
    /** A `map` alternates keys and values. A `sequence` is several replies in a row, with no header. */
    readonly kind: 'map' | 'set' | 'push' | 'sequence',
    readonly items: Reply[],
  ) {}
}

/** A reply inside EXEC's that keeps its protocol, although a later HELLO in the transaction chose another. */
export class PinnedReply extends ListReply {
  constructor(
    reply: Reply,
    readonly protocol: ProtocolVersion,
  ) {
    super('sequence', [reply]);
  }
}

export interface NullArrayReply {
  readonly kind: 'null-array';
}

function withoutLineBreaks(text: Bytes): Bytes {
  return /[\r\n]/.test(text) ? mapBytes(text, (byte) => (byte === 13 || byte === 10 ? 32 : byte)) : text;
}

/** An error with the generic `ERR` code. */
export const error = (message: Bytes): ErrorReply => new ErrorReply(`ERR ${message}`);
export const status = (text: Bytes): TextReply => new TextReply('status', withoutLineBreaks(text));
export const verbatim = (text: Bytes, format = 'txt'): TextReply => new TextReply('verbatim', `${format}:${text}`);
export const bigNumber = (digits: Bytes): TextReply => new TextReply('big-number', withoutLineBreaks(digits));
export const raw = (encoded: Bytes): TextReply => new TextReply('raw', encoded);
/** `format` is as a rule the `formatDouble` of the instance's compat. */
export const double = (value: number, format: (value: number) => Bytes = formatShort): DoubleReply =>
  new DoubleReply(value, format);
export const map = (keysAndValues: Reply[]): ListReply => new ListReply('map', keysAndValues);
export function fieldMap(...groups: Record<string, Reply>[]): Reply {
  const items: Reply[] = [];
  for (const fields of groups) for (const name in fields) items.push(name, fields[name]);
  return map(items);
}
export const set = (members: Reply[]): ListReply => new ListReply('set', members);
export const push = (items: Reply[]): ListReply => new ListReply('push', items);
export const sequence = (replies: Reply[]): ListReply => new ListReply('sequence', replies);

export const OK: TextReply = status('OK');
export const NULL_ARRAY: NullArrayReply = { kind: 'null-array' };
export const NO_REPLY: ListReply = sequence([]);
