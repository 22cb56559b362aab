import { type Bytes, sliceBytes } from '../../support/bytes.js';
import { LibraryError, LuaError, type LuaResult, type LuaState, type LuaValue } from '../native.js';
import { readFloat, readInteger } from './binary.js';
import { type ShapeTree, TableBuilder } from './table-builder.js';
import { checkSlots, type Task } from './task.js';

/** An array or map being read. Its stated length is only counted towards, so a false one allocates nothing. */
class Container extends TableBuilder {
  declare readonly parent: Container | undefined;
  length = 0;
  hasKey = false;
  /** What is wrong with the key, which Lua says only once the value has been read. */
  keyFault: string | undefined = undefined;
}

export class MessagePackDecoder implements Task {
  readonly values: LuaValue[] = [];
  private container: Container | undefined = undefined;

  /** @param argumentCount Arguments share Lua's stack with the results. */
  constructor(
    private readonly vm: LuaState,
    private readonly shapes: ShapeTree,
    private readonly data: Bytes,
    private at: number,
    private readonly mostValues: number,
    private readonly argumentCount: number,
  ) {}

  advance(): boolean {
    do {
      const isAtEnd = this.at === this.data.length || this.values.length === this.mostValues;
      if (isAtEnd && this.container === undefined) return true;
      this.readItem();
    } while (--this.vm.fuel >= 0);
    return false;
  }

  allValues(): LuaResult {
    return this.values.length === 1 ? this.values[0] : this.vm.many(this.values);
  }

  /** The values, after the offset of what is left, or -1 if nothing is. */
  offsetAndValues(): LuaResult {
    checkSlots(this.nextSlot(), 'in function mp_unpack_full');
    this.values.unshift(this.at === this.data.length ? -1 : this.at);
    return this.vm.many(this.values);
  }

  /** The place on Lua's stack that the next value would take. */
  private nextSlot(): number {
    const { container } = this;
    if (container === undefined) return this.argumentCount + this.values.length + 1;
    return container.slots + (container.isList || container.hasKey ? 2 : 1);
  }

  /** Moves past `size` bytes and gives their start. */
  private take(size: number): number {
    const { at } = this;
    if (size > this.data.length - at) throw new LibraryError('Missing bytes in input.');
    this.at = at + size;
    return at;
  }

  private takeInteger(size: number, isSigned: boolean): number {
    return readInteger(this.data, this.take(size), size, false, isSigned);
  }

  private readItem(): void {
    const tag = this.data.charCodeAt(this.take(1));
    checkSlots(this.nextSlot(), 'too many return values at once; use unpack_one or unpack_limit instead.');
    if (tag < 0x80) this.place(tag);
    else if (tag < 0xa0) this.open(tag >= 0x90, tag & 0x0f);
    else if (tag < 0xc0) this.readString(tag & 0x1f);
    else if (tag >= 0xe0) this.place(tag - 0x100);
    else if (tag >= 0xdc) this.open(tag < 0xde, this.takeInteger(2 << (tag & 1), false));
    else if (tag >= 0xd9) this.readString(this.takeInteger(1 << (tag - 0xd9), false));
    else this.place(this.readScalar(tag));
  }

  private readScalar(tag: number): LuaValue {
    // Redis reads an unsigned integer of 64 bits as a signed one.
    if (tag >= 0xcc && tag <= 0xd3) return this.takeInteger(1 << (tag & 3), tag >= 0xcf);
    if (tag === 0xca || tag === 0xcb) {
      const size = tag === 0xca ? 4 : 8;
      return readFloat(this.data, this.take(size), size, false);
    }
    if (tag === 0xc2 || tag === 0xc3) return tag === 0xc3;
    if (tag === 0xc0) return undefined;
    throw new LibraryError('Bad data format in input.');
  }

  private readString(length: number): void {
    const { container, data } = this;
    const start = this.take(length);
    if (container === undefined || container.isList || container.hasKey) this.place(sliceBytes(data, start, this.at));
    else {
      container.setKeyFrom(data, start, this.at);
      container.hasKey = true;
    }
  }

  private open(isList: boolean, length: number): void {
    const container = new Container(this.container, this.shapes, isList, this.nextSlot());
    if (isList) checkSlots(container.slots + 1, 'in function mp_decode_to_lua_array');
    container.length = length;
    if (length === 0) this.place(container.finish());
    else this.container = container;
  }

  /** Adds a value to its container, and closes every container that it completes. */
  private place(first: LuaValue): void {
    let value = first;
    for (let { container } = this; container !== undefined; container = this.container) {
      if (!container.isList && !container.hasKey) {
        if (value === undefined || Number.isNaN(value)) container.keyFault = value === undefined ? 'nil' : 'NaN';
        else container.setKey(value);
        container.hasKey = true;
        return;
      }
      if (container.keyFault !== undefined) throw new LuaError(`table index is ${container.keyFault}`);
      container.add(value);
      container.hasKey = false;
      if (container.count < container.length) return;
      value = container.finish();
      this.container = container.parent;
    }
    this.values.push(value);
  }
}
