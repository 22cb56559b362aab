import { type LuaState, LuaTable, type LuaValue, NOTABLE_SIZE, powerOfTwoFrom, tableOfStores } from '../lua/index.js';
import type { ErrorReply, ListReply, ProtocolVersion, Reply, TaggedReply } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';

const OK_KEYS = ['ok'];
const ERROR_KEYS = ['err'];
/** Redis's mark on an error that INFO errorstats has already counted. Scripts can see it. */
export const COUNTED_MARK = 'ignore_error_stats_update';
const COUNTED_ERROR_KEYS = ['err', COUNTED_MARK];

export const statusTable = (text: Bytes): LuaTable => new LuaTable([], OK_KEYS, [text]);
export const errorTable = (message: Bytes): LuaTable => new LuaTable([], ERROR_KEYS, [message]);
export const countedErrorTable = ({ message }: ErrorReply): LuaTable =>
  new LuaTable([], COUNTED_ERROR_KEYS, [message, true]);

/** Part of a request, as for KEYS and ARGV. */
export function stringsToLua(vm: LuaState, request: Bytes[], start: number, end: number): LuaTable {
  const strings: Bytes[] = new Array(end - start);
  for (let index = start; index < end; index++) {
    const text = request[index];
    if (text.length >= NOTABLE_SIZE) vm.noteSize(text.length);
    strings[index - start] = text;
  }
  return vm.host.dialect?.isValkey ? LuaTable.fromList(strings) : new LuaTable(strings);
}

/** A command's reply as a script sees it, under the protocol that it chose with `redis.setresp`. */
export function replyToLua(vm: LuaState, reply: Reply, protocol: ProtocolVersion): LuaValue {
  if (typeof reply === 'number') return reply;
  if (typeof reply === 'string') {
    if (reply.length >= NOTABLE_SIZE) vm.noteSize(reply.length);
    return reply;
  }
  if (reply === null) return protocol === 2 ? false : undefined;
  if (typeof reply === 'bigint') return Number(reply);
  if (typeof reply === 'boolean') return protocol === 2 ? Number(reply) : reply;
  return Array.isArray(reply) ? listToLua(vm, reply, protocol) : taggedToLua(vm, reply, protocol);
}

function listToLua(vm: LuaState, items: Reply[], protocol: ProtocolVersion): LuaTable {
  vm.burn(items.length);
  const values: LuaValue[] = new Array(items.length);
  for (let index = 0; index < items.length; index++) values[index] = replyToLua(vm, items[index], protocol);
  // Valkey makes room for a reply in advance, which shows in orders and lengths.
  if (vm.host.dialect?.isValkey) return LuaTable.fromList(values);
  return protocol === 2 ? new LuaTable(values) : tableOfStores(values);
}

function taggedToLua(vm: LuaState, reply: TaggedReply, protocol: ProtocolVersion): LuaValue {
  switch (reply.kind) {
    case 'status':
      return statusTable(reply.text);
    case 'error':
      return countedErrorTable(reply);
    case 'null-array':
      return replyToLua(vm, null, protocol);
    case 'double':
      return protocol === 2 ? reply.text : LuaTable.fromFields({ double: reply.value });
    case 'big-number':
      return protocol === 2 ? reply.text : LuaTable.fromFields({ big_number: reply.text });
    case 'verbatim': {
      const [format, string] = [reply.text.slice(0, 3), reply.text.slice(4)];
      return protocol === 2
        ? string
        : LuaTable.fromFields({ verbatim_string: LuaTable.fromFields({ string, format }) });
    }
    case 'raw':
      return reply.text;
    case 'sequence':
      // What comes before the reply proper, such as an attribute, is not shown to scripts.
      return replyToLua(vm, reply.items.at(-1) ?? null, protocol);
    default:
      return protocol === 2 || reply.kind === 'push' ? listToLua(vm, reply.items, protocol) : keyedToLua(vm, reply);
  }
}

function keyedToLua(vm: LuaState, { kind, items }: ListReply): LuaTable {
  vm.burn(items.length);
  const isMap = kind === 'map';
  const room = vm.host.dialect?.isValkey ? powerOfTwoFrom(isMap ? items.length / 2 : items.length) : 0;
  const entries = new LuaTable([], undefined, undefined, 0, room);
  for (let index = 0; index < items.length; index += isMap ? 2 : 1) {
    entries.set(replyToLua(vm, items[index], 3), isMap ? replyToLua(vm, items[index + 1], 3) : true);
  }
  return new LuaTable([], [kind], [entries]);
}
