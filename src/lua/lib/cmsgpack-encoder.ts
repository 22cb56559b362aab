import type { Bytes } from '../../support/bytes.js';
import { type Arguments, type LuaState, LuaTable, type LuaValue } from '../native.js';
import { writeFloat, writeInteger } from './binary.js';
import type { Output } from './output.js';
import { AS_MAP, entryCount, fuelToScan, largestIndex, TableWalk } from './table-walk.js';
import type { Task } from './task.js';

/** Tables nested deeper than this are written as nil, which also ends cycles. */
const MOST_DEPTH = 16;

export class MessagePackEncoder implements Task {
  private walk: TableWalk | undefined = undefined;
  /** For each depth, one bit: the key of the current entry is written and its value is not. */
  private pendingValues = 0;
  private rootCount = 0;

  constructor(
    private readonly vm: LuaState,
    private readonly output: Output,
    private readonly roots: Arguments,
  ) {}

  advance(): boolean {
    do {
      const { walk } = this;
      if (walk !== undefined) this.continueTable(walk);
      else if (this.rootCount < this.roots.length) this.write(this.roots[this.rootCount++]);
      else return true;
    } while (--this.vm.fuel >= 0);
    return false;
  }

  finish(): Bytes {
    return this.output.finish();
  }

  private continueTable(walk: TableWalk): void {
    const pendingBit = 1 << walk.depth;
    if ((this.pendingValues & pendingBit) !== 0) {
      this.pendingValues ^= pendingBit;
      this.write(walk.value);
    } else if (!walk.next()) this.walk = walk.parent;
    else if (walk.listLength === AS_MAP) {
      this.pendingValues |= pendingBit;
      this.write(walk.key);
    } else this.write(walk.value);
  }

  private write(value: LuaValue): void {
    if (typeof value === 'string') this.writeString(value);
    else if (typeof value === 'number') this.writeNumber(value);
    else if (typeof value === 'boolean') this.output.byte(value ? 0xc3 : 0xc2);
    else if (value instanceof LuaTable && this.walk?.depth !== MOST_DEPTH) this.open(value);
    else this.output.byte(0xc0);
  }

  private writeTagged(tag: number, value: number, size: number): void {
    this.output.byte(tag);
    writeInteger(this.output, value, size, false);
  }

  /** Writes a length under the tag for 16 bits, or the one after it, which is for 32. */
  private writeLongLength(tag: number, length: number): void {
    if (length <= 0xffff) this.writeTagged(tag, length, 2);
    else this.writeTagged(tag + 1, length, 4);
  }

  private writeString(text: Bytes): void {
    const { length } = text;
    if (length < 32) this.output.byte(0xa0 | length);
    else if (length <= 0xff) this.writeTagged(0xd9, length, 1);
    else this.writeLongLength(0xda, length);
    this.output.text(text);
  }

  private writeNumber(value: number): void {
    const { output } = this;
    if (!Number.isInteger(value) || value >= 2 ** 63 || value < -(2 ** 63)) {
      const isSingle = Math.fround(value) === value;
      output.byte(isSingle ? 0xca : 0xcb);
      writeFloat(output, value, isSingle ? 4 : 8, false);
    } else if (value >= -32 && value < 0x80) output.byte(value);
    else if (value < 0) this.writeNegative(value);
    else if (value <= 0xff) this.writeTagged(0xcc, value, 1);
    else if (value <= 0xffffffff) this.writeLongLength(0xcd, value);
    else this.writeTagged(0xcf, value, 8);
  }

  private writeNegative(value: number): void {
    if (value >= -0x80) this.writeTagged(0xd0, value, 1);
    else if (value >= -0x8000) this.writeTagged(0xd1, value, 2);
    else if (value >= -0x80000000) this.writeTagged(0xd2, value, 4);
    else this.writeTagged(0xd3, value, 8);
  }

  private open(table: LuaTable): void {
    this.vm.burn(fuelToScan(table));
    const count = entryCount(table);
    const isList = largestIndex(table) === count;
    if (count < 16) this.output.byte((isList ? 0x90 : 0x80) | count);
    else this.writeLongLength(isList ? 0xdc : 0xde, count);
    this.walk = new TableWalk(this.walk, table, isList ? count : AS_MAP);
  }
}
