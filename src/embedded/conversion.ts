import type { ErrorReply, ProtocolVersion, Reply, TaggedReply } from '../protocol/reply.js';
import { type Bytes, bytesFromArray, bytesFromText, bytesToText } from '../support/bytes.js';
import { narrowToInt64 } from '../support/integers.js';
import { addLuaStack } from '../support/lua-stack.js';
import { type Argument, ReplyError, type ReplyValue } from './types.js';

export type Decode<Text> = (bytes: Bytes) => Text;

export function argumentToBytes(arg: Argument): Bytes {
  if (typeof arg === 'string') return bytesFromText(arg);
  if (typeof arg === 'number') {
    // Such a number has lost digits already, and would pass for a 64-bit integer.
    if (Math.abs(arg) > Number.MAX_SAFE_INTEGER && Math.abs(arg) <= 2 ** 64) {
      throw new RangeError(`${arg} is beyond the integers that a number holds exactly: pass a bigint or a string`);
    }
    return String(arg);
  }
  if (typeof arg === 'bigint') return String(arg);
  // Not `instanceof`, which fails across realms, as under Jest.
  if (ArrayBuffer.isView(arg)) return bytesFromArray(new Uint8Array(arg.buffer, arg.byteOffset, arg.byteLength));
  throw new TypeError(
    `An argument must be a string, a number, a bigint or bytes, not ${arg === null ? arg : typeof arg}`,
  );
}

export function toReplyError({ message, traceback }: ErrorReply): ReplyError {
  const error = new ReplyError(bytesToText(message));
  if (traceback !== undefined) addLuaStack(error, traceback().map(bytesToText));
  return error;
}

export function toValue<Text>(reply: Reply, protocol: ProtocolVersion, decode: Decode<Text>): ReplyValue<Text> {
  if (typeof reply === 'string') return decode(reply);
  if (typeof reply === 'number' || reply === null) return reply;
  if (typeof reply === 'bigint') return narrowToInt64(reply) ?? reply;
  if (typeof reply === 'boolean') return protocol === 3 ? reply : Number(reply);
  return Array.isArray(reply) ? toValues(reply, protocol, decode) : taggedToValue(reply, protocol, decode);
}

const toValues = <Text>(items: Reply[], protocol: ProtocolVersion, decode: Decode<Text>): ReplyValue<Text>[] =>
  items.map((item) => toValue(item, protocol, decode));

function taggedToValue<Text>(reply: TaggedReply, protocol: ProtocolVersion, decode: Decode<Text>): ReplyValue<Text> {
  switch (reply.kind) {
    case 'status':
    case 'raw':
      return bytesToText(reply.text);
    case 'error':
      return toReplyError(reply);
    case 'null-array':
      return null;
    case 'double':
      return protocol === 3 ? reply.value : decode(reply.text);
    case 'big-number':
      return decode(reply.text);
    case 'verbatim':
      return decode(reply.text.slice('txt:'.length));
    case 'sequence':
      // As client libraries do for SUBSCRIBE, which confirms each channel: the last reply stands for all.
      return toValue(reply.items.at(-1) ?? null, protocol, decode);
    default: {
      const values = toValues(reply.items, protocol, decode);
      if (reply.kind !== 'map' || protocol === 2) return values;
      return new Map(Array.from({ length: values.length / 2 }, (_, pair) => [values[pair * 2], values[pair * 2 + 1]]));
    }
  }
}
