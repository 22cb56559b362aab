import type { Bytes } from '../../support/bytes.js';
import { castToInt } from '../../support/casts.js';
import { formatG } from '../../support/float-text.js';
import { LibraryError, type LuaState, LuaTable, type LuaValue, NULL_USERDATA, typeName } from '../native.js';
import { isMarkedAsArray } from './json-array-mark.js';
import type { JsonSettings } from './json-settings.js';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SHORT_ESCAPES,
} from './json-syntax.js';
import { escapesFrom, type Output } from './output.js';
import { AS_MAP, entryCount, fuelToScan, largestIndex, TableWalk } from './table-walk.js';
import { MOST_STACK_SLOTS, type Task } from './task.js';

const ESCAPES = escapesFrom((byte) => {
  const char = String.fromCharCode(byte);
  const short = SHORT_ESCAPES.find(([, meaning]) => meaning === char);
  if (short !== undefined) return `\\${short[0]}`;
  return byte < 32 || byte === 127 ? `\\u${byte.toString(16).padStart(4, '0')}` : undefined;
});

function refusal(value: LuaValue, reason: string): LibraryError {
  return new LibraryError(`Cannot serialise ${typeName(value)}: ${reason}`);
}

/** cjson keeps the largest key so far in an `int`, which a key past 32 bits makes negative until the next key. */
function largestIndexAsInt(table: LuaTable): number {
  const exact = largestIndex(table);
  if (exact === castToInt(exact)) return exact;
  let largest = 0;
  for (let cursor = table.advance(0); cursor !== 0; cursor = table.advance(cursor)) {
    const key = table.keyAt(cursor) as number;
    if (key > largest) largest = castToInt(key);
  }
  return largest;
}

export class JsonEncoder implements Task {
  private walk: TableWalk | undefined = undefined;
  private isFirstEntry = false;

  constructor(
    private readonly vm: LuaState,
    private readonly settings: JsonSettings,
    private readonly output: Output,
    root: LuaValue,
  ) {
    this.write(root);
  }

  advance(): boolean {
    const { vm, output } = this;
    for (let { walk } = this; walk !== undefined; walk = this.walk) {
      const isMap = walk.listLength === AS_MAP;
      const { isFirstEntry } = this;
      this.isFirstEntry = false;
      if (!walk.next()) {
        output.byte(isMap ? CLOSE_BRACE : CLOSE_BRACKET);
        this.walk = walk.parent;
        continue;
      }
      if (!isFirstEntry) output.byte(COMMA);
      if (isMap) this.writeKey(walk.key);
      this.write(walk.value);
      if (--vm.fuel < 0) return false;
    }
    return true;
  }

  finish(): Bytes {
    return this.output.finish();
  }

  private write(value: LuaValue): void {
    const { output } = this;
    if (typeof value === 'string') this.writeString(value);
    else if (typeof value === 'number') this.writeNumber(value);
    else if (value instanceof LuaTable) this.open(value);
    else if (typeof value === 'boolean') output.text(value ? 'true' : 'false');
    else if (value === undefined || value === NULL_USERDATA) output.text('null');
    else throw refusal(value, 'type not supported');
  }

  private writeString(text: Bytes): void {
    this.vm.burn(text.length >> 4);
    this.output.quoted(text, ESCAPES);
  }

  private writeNumber(value: number): void {
    const { encodeInvalidNumbers, numberPrecision } = this.settings;
    if (Number.isFinite(value) || encodeInvalidNumbers === true)
      this.output.text(Number.isNaN(value) ? 'nan' : formatG(value, numberPrecision));
    else if (encodeInvalidNumbers === 'null') this.output.text('null');
    else throw refusal(value, 'must not be NaN or Inf');
  }

  private writeKey(key: LuaValue): void {
    const { output } = this;
    if (typeof key === 'string') this.writeString(key);
    else if (typeof key === 'number') {
      output.byte(QUOTE);
      this.writeNumber(key);
      output.byte(QUOTE);
    } else throw refusal(key, 'table key must be a number or string');
    output.byte(COLON);
  }

  private open(table: LuaTable): void {
    const { walk } = this;
    if (walk !== undefined && (walk.depth >= this.settings.encodeMaxDepth || walk.slots + 3 > MOST_STACK_SLOTS)) {
      throw new LibraryError(`Cannot serialise, excessive nesting (${walk.depth + 1})`);
    }
    this.vm.burn(fuelToScan(table));
    const listLength = this.listLengthOf(table);
    this.walk = new TableWalk(walk, table, listLength);
    this.isFirstEntry = true;
    this.output.byte(listLength === AS_MAP ? OPEN_BRACE : OPEN_BRACKET);
  }

  private listLengthOf(table: LuaTable): number {
    if (table.metatable !== undefined && this.vm.host.dialect?.marksJsonArrays && isMarkedAsArray(table))
      return table.length();
    const length = largestIndexAsInt(table);
    if (length <= 0) return AS_MAP;
    const { convertsSparse, sparseRatio, sparseSafeLength } = this.settings;
    const isSparse = sparseRatio > 0 && length > sparseSafeLength && length > Math.imul(entryCount(table), sparseRatio);
    if (isSparse && !convertsSparse) throw refusal(table, 'excessively sparse array');
    return isSparse ? AS_MAP : length;
  }
}
