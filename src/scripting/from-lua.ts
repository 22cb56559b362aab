import { cString, LuaTable, type LuaValue, toText } from '../lua/index.js';
import {
  bigNumber,
  double,
  ErrorReply,
  error,
  map,
  type ProtocolVersion,
  type Reply,
  set,
  status,
  verbatim,
} from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import { INT64_MIN } from '../support/integers.js';
import { COUNTED_MARK } from './to-lua.js';

const MAX_DEPTH = 1000;
/** Shared tables can describe a reply far larger than the script's memory, so the reply has a budget of its own. */
const MAX_REPLY_BYTES = 2 ** 30;
const MEMORY_CHECK_BYTES = 1024 * 1024;
const ITEM_BYTES = 16;
const TABLE_BYTES = 128;
const TOO_DEEP = error('reached lua stack limit');

export const trimLineBreaks = (text: Bytes): Bytes => text.replace(/^[\r\n]+|(?<![\r\n])[\r\n]+$/g, '');

/** The error reply for a table with an `err` field. */
export function errorOfTable(table: LuaTable, suffix = ''): ErrorReply {
  const message = cString(toText(table.getField('err') ?? inheritedErrorOf(table)) ?? 'ERR unknown error');
  const reply = new ErrorReply(trimLineBreaks(`-${message}${suffix}`).slice(1));
  reply.isCounted = table.getField(COUNTED_MARK) === true;
  return reply;
}

function inheritedErrorOf({ metatable }: LuaTable): LuaValue {
  const parent = metatable?.getField('__index');
  return parent instanceof LuaTable ? parent.getField('err') : undefined;
}

function hasItemBeyond({ array, keys, values }: LuaTable, count: number): boolean {
  return (
    array.some((item, index) => index >= count && item !== undefined) ||
    keys.some((key, slot) => Number.isInteger(key) && (key as number) > count && values[slot] !== undefined)
  );
}

/** Turns what a script returns into its reply. One converter serves all runs. */
export class ReplyConverter {
  /** What the last conversion dropped without a word. */
  loss: 'fraction' | 'tail' | undefined = undefined;
  private protocol: ProtocolVersion = 2;
  private remainingBytes = 0;
  private hasHitDepth = false;
  private checkBelowBytes = 0;

  constructor(
    private readonly isMemoryLow: (pendingBytes: number) => boolean,
    private readonly formatDouble: (value: number) => Bytes,
  ) {}

  /** `protocol` is the one that the script chose, which decides how booleans come out. Undefined if it does not fit. */
  convert(value: LuaValue, protocol: ProtocolVersion): Reply | undefined {
    this.loss = undefined;
    this.protocol = protocol;
    this.remainingBytes = MAX_REPLY_BYTES;
    this.checkBelowBytes = MAX_REPLY_BYTES - MEMORY_CHECK_BYTES;
    this.hasHitDepth = false;
    const reply = this.value(value, 0);
    if (this.remainingBytes < this.checkBelowBytes) this.checkMemory();
    return this.remainingBytes < 0 ? undefined : reply;
  }

  private value(value: LuaValue, depth: number): Reply {
    if (typeof value === 'string') {
      this.remainingBytes -= value.length;
      return value;
    }
    if (typeof value === 'number') return Number.isSafeInteger(value) ? value + 0 : this.truncated(value);
    if (typeof value === 'boolean') return this.protocol === 3 ? value : value ? 1 : null;
    if (!(value instanceof LuaTable)) return null;
    // After one cycle has been followed to the limit, no other is, or a forking one would never end.
    this.hasHitDepth ||= depth >= MAX_DEPTH;
    this.remainingBytes -= TABLE_BYTES;
    if (this.remainingBytes < this.checkBelowBytes) this.checkMemory();
    if (this.hasHitDepth || this.remainingBytes < 0) return TOO_DEEP;
    return (value.keys.length > 0 ? this.special(value, depth + 1) : undefined) ?? this.list(value, depth + 1);
  }

  private checkMemory(): void {
    if (this.remainingBytes < 0) return;
    this.checkBelowBytes = this.remainingBytes - MEMORY_CHECK_BYTES;
    if (this.isMemoryLow(MEMORY_CHECK_BYTES)) this.remainingBytes = -1;
  }

  private truncated(value: number): Reply {
    if (!(Math.abs(value) < 2 ** 63)) return INT64_MIN;
    if (Number.isInteger(value)) return BigInt(value);
    this.loss = 'fraction';
    return Math.trunc(value) + 0;
  }

  private list(table: LuaTable, depth: number): Reply[] {
    const items: Reply[] = [];
    this.remainingBytes -= table.slotCount * ITEM_BYTES;
    for (let item = table.getItem(1); item !== undefined; item = table.getItem(items.length + 1)) {
      items.push(this.value(item, depth));
    }
    if (!table.isSequence && hasItemBeyond(table, items.length)) this.loss = 'tail';
    return items;
  }

  private special(table: LuaTable, depth: number): Reply | undefined {
    if (typeof table.getField('err') === 'string') return errorOfTable(table);
    const ok = table.getField('ok');
    if (typeof ok === 'string') return status(cString(this.value(ok, depth) as Bytes));
    const number = table.getField('double');
    if (typeof number === 'number') return double(number, this.formatDouble);
    const digits = table.getField('big_number');
    if (typeof digits === 'string') return bigNumber(this.value(digits, depth) as Bytes);
    const text = table.getField('verbatim_string');
    if (text instanceof LuaTable) {
      const [format, string] = [text.getField('format'), text.getField('string')];
      if (typeof format === 'string' && typeof string === 'string') {
        return verbatim(this.value(string, depth) as Bytes, cString(format).slice(0, 3).padEnd(3));
      }
    }
    const entries = table.getField('map');
    if (entries instanceof LuaTable) return map(this.entries(entries, depth, true));
    const members = table.getField('set');
    return members instanceof LuaTable ? set(this.entries(members, depth, false)) : undefined;
  }

  private entries(table: LuaTable, depth: number, withValues: boolean): Reply[] {
    const items: Reply[] = [];
    for (let cursor = table.advance(0); cursor !== 0; cursor = table.advance(cursor)) {
      items.push(this.value(table.keyAt(cursor), depth));
      if (withValues) items.push(this.value(table.valueAt(cursor), depth));
    }
    this.remainingBytes -= items.length * ITEM_BYTES + table.slotCount;
    return items;
  }
}
