import type { Command } from '../engine/command.js';
import type { FunctionNode } from '../lua/syntax/ast.js';
import type { Bytes } from '../support/bytes.js';

/** A `redis.call` of a command that is written out. */
export interface CommandCall {
  readonly command: Command;
  readonly line: number;
}

/** What is known of a value without running the script. Whatever is left out is unknown. */
export interface Facts {
  /** The global or library member that it is, such as `redis.call`. */
  readonly path?: Bytes;
  readonly literal?: Bytes;
  readonly function?: FunctionNode;
  readonly type?: 'string' | 'number' | 'nil' | 'false';
  readonly isZero?: boolean;
  /** It is certainly not an item of KEYS. */
  readonly isMadeUp?: boolean;
  /** The call whose reply it is, or is a part of. */
  readonly replyOf?: CommandCall;
  /** It is `false` where a nil is meant. */
  readonly mayBeFalse?: boolean;
  /** Text that looks like a number: a reply, or an item of ARGV. */
  readonly isOutsideText?: boolean;
  /** It may not be whole, or is a table that holds such a number. */
  readonly isFraction?: boolean;
  readonly isErrorReply?: boolean;
  /** As a condition, it holds only if this write changed nothing. */
  readonly provesIdle?: CommandCall;
  /** Of its items, if it is a list. */
  readonly item?: Facts;
  /** Of a table's constructor. */
  readonly fields?: ReadonlyMap<Bytes | number, Facts>;
  /** A call that gives exactly one value. */
  readonly isSingle?: boolean;
}

export const UNKNOWN: Facts = {};
export const NUMBER: Facts = { type: 'number', isMadeUp: true };
export const STRING: Facts = { type: 'string', isMadeUp: true };
export const ARGUMENTS: Facts = { item: { ...STRING, isOutsideText: true } };

// Declarations say nothing of replies.
const FRACTION_REPLIES = new Set('zscore zincrby incrbyfloat hincrbyfloat geodist'.split(' '));
const STRING_REPLIES = new Set('get getset getdel getex getrange hget lindex lpop rpop lmove rpoplpush'.split(' '));
const SPARSE_LISTS = new Set('mget hmget zmscore'.split(' '));
const STRING_LISTS = new Set('time lrange smembers hvals hgetall zrange zrangebyscore zrevrange'.split(' '));

export function factsOfReply(replyOf: CommandCall): Facts {
  const { name } = replyOf.command;
  const reply: Facts = { replyOf, isMadeUp: true, mayBeFalse: true, isSingle: true };
  const text: Facts = { ...reply, type: 'string', isOutsideText: true };
  if (STRING_REPLIES.has(name) || FRACTION_REPLIES.has(name)) return text;
  if (SPARSE_LISTS.has(name)) return { ...reply, item: text };
  return STRING_LISTS.has(name) ? { ...reply, item: { ...text, mayBeFalse: false } } : reply;
}

const holdsFraction = ({ isFraction, replyOf }: Facts): boolean =>
  isFraction === true || FRACTION_REPLIES.has(replyOf?.command.name ?? '');

export const numberFrom = (operands: readonly Facts[]): Facts => ({
  ...NUMBER,
  isFraction: operands.some(holdsFraction),
});

export function factsOfLibraryCall(path: Bytes, args: readonly Facts[]): Facts {
  const single = (facts: Facts): Facts => ({ ...facts, isSingle: true });
  if (/^(tonumber|math\.(min|max|abs))$/.test(path)) return single(numberFrom(args));
  if (/^(math\.(floor|ceil)|string\.len)$/.test(path)) return single(NUMBER);
  if (path === 'math.random') return single({ ...NUMBER, isFraction: args.length === 0 });
  if (/^math\.(sqrt|exp|log|log10)$/.test(path)) return single({ ...NUMBER, isFraction: true });
  if (/^(string\.format|table\.concat|cjson\.encode|redis\.sha1hex)$/.test(path)) return single(STRING);
  if (path === 'redis.error_reply') return single({ isErrorReply: true });
  return path === 'tostring' ? single({ isMadeUp: args[0]?.isMadeUp }) : UNKNOWN;
}
