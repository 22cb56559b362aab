import { describe, type LuaState, LuaTable, LuaUserdata, type LuaValue } from '../../lua/index.js';
import { quoteBytes } from '../../protocol/quote.js';
import type { ProtocolVersion, Reply, TaggedReply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { formatG } from '../../support/float-text.js';

const MAX_DEPTH = 10;
/** Tables that hold each other describe far more text than they take memory. */
const MAX_VALUE_BYTES = 1024 * 1024;
const MOST_SHOWN_ARGUMENTS = 10;

/** A Lua value as Redis's debugger prints it. */
export function showValue(vm: LuaState, root: LuaValue): Bytes {
  let roomBytes = MAX_VALUE_BYTES;
  const showTable = (table: LuaTable, depth: number): Bytes => {
    const entries: [key: LuaValue, shown: Bytes][] = [];
    for (let cursor = table.advance(0); cursor !== 0 && roomBytes > 0; cursor = table.advance(cursor)) {
      entries.push([table.keyAt(cursor), show(table.valueAt(cursor), depth)]);
    }
    const isList = entries.every(([key], at) => key === at + 1);
    const items = entries.map(([key, shown]) => (isList ? shown : `[${show(key, depth)}]=${shown}`));
    return `{${items.join('; ')}${roomBytes > 0 ? '' : ' ...'}}`;
  };
  const show = (value: LuaValue, depth: number): Bytes => {
    roomBytes -= typeof value === 'string' ? value.length + 4 : 16;
    if (depth === MAX_DEPTH) return '<max recursion level reached! Nested table?>';
    if (typeof value === 'string') return quoteBytes(value.slice(0, MAX_VALUE_BYTES));
    if (typeof value === 'number') return formatG(value, 6);
    if (value instanceof LuaTable) return showTable(value, depth + 1);
    if (value instanceof LuaUserdata) return `"light-userdata@${value.address}"`;
    const text = describe(vm, value);
    return value === undefined || typeof value === 'boolean' ? text : `"${text.replace(': ', '@')}"`;
  };
  return show(root, 0);
}

export function showRequest(args: readonly Bytes[]): Bytes {
  const shown = args.slice(0, MOST_SHOWN_ARGUMENTS).join(' ');
  // Redis counts one too few.
  return args.length > MOST_SHOWN_ARGUMENTS ? `${shown} ... (${args.length - MOST_SHOWN_ARGUMENTS - 1} more)` : shown;
}

export function showReply(reply: Reply, protocol: ProtocolVersion): Bytes {
  if (typeof reply === 'string') return quoteBytes(reply.slice(0, MAX_VALUE_BYTES));
  if (reply === null) return protocol === 2 ? 'NULL' : '(null)';
  if (typeof reply === 'boolean') return protocol === 2 ? `${Number(reply)}` : `#${reply}`;
  if (typeof reply !== 'object') return `${reply}`;
  return Array.isArray(reply) ? `[${showAll(reply, protocol)}]` : showTagged(reply, protocol);
}

const showAll = (items: Reply[], protocol: ProtocolVersion): Bytes =>
  items.map((item) => showReply(item, protocol)).join();

function showTagged(reply: TaggedReply, protocol: ProtocolVersion): Bytes {
  switch (reply.kind) {
    case 'status':
      return quoteBytes(`+${reply.text}`);
    case 'error':
      return quoteBytes(`-${reply.message}`);
    case 'null-array':
      return showReply(null, protocol);
    case 'double':
      return protocol === 2 ? quoteBytes(reply.text) : `(double) ${reply.text}`;
    case 'verbatim':
      return quoteBytes(reply.text.slice('txt:'.length));
    case 'big-number':
    case 'raw':
      return quoteBytes(reply.text);
    default: {
      const { kind, items } = reply;
      if (protocol === 2 || (kind !== 'map' && kind !== 'set')) return showReply(items, protocol);
      if (kind === 'set') return `~(${showAll(items, protocol)})`;
      return `{${items.map((item, at) => (at % 2 ? ' => ' : at > 0 ? ',' : '') + showReply(item, protocol)).join('')}}`;
    }
  }
}
