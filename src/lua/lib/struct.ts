import { type Bytes, sliceBytes } from '../../support/bytes.js';
import { castToUnsignedBits } from '../../support/casts.js';
import {
  ArgumentError,
  type Arguments,
  checkNumber,
  checkString,
  cString,
  LibraryError,
  type LuaState,
  LuaTable,
  type LuaValue,
  optionalInteger,
  toNumber,
} from '../native.js';
import { readFloat, readInteger, writeFloat, writeInteger } from './binary.js';
import { type Output, OutputPool } from './output.js';
import { checkSlots } from './task.js';

const LARGEST_INTEGER_SIZE = 32;
const NATIVE_ALIGNMENT = 8;

type FieldKind = 'signed' | 'unsigned' | 'float' | 'padding' | 'characters' | 'terminated' | 'setting';

/** Reads a format one option at a time, with the sizes of a little-endian 64-bit machine. */
class Layout {
  kind: FieldKind = 'setting';
  /** In bytes; 0 where the data decides. */
  size = 0;
  isLittleEndian = true;
  private readonly format: Bytes;
  private alignment = 1;
  private option = '';
  private at = 0;

  constructor(vm: LuaState, args: Arguments) {
    this.format = cString(checkString(args, 1));
    vm.burn(this.format.length);
  }

  /** Moves to the next option; false at the end. */
  next(): boolean {
    if (this.at === this.format.length) return false;
    const option = this.format[this.at++];
    this.option = option;
    switch (option) {
      case 'b':
      case 'B':
        return this.integer(1);
      case 'h':
      case 'H':
        return this.integer(2);
      case 'i':
      case 'I':
        return this.integer(this.readCount(4));
      case 'l':
      case 'L':
      case 'T':
        return this.integer(8);
      case 'f':
        return this.field('float', 4);
      case 'd':
        return this.field('float', 8);
      case 'x':
        return this.field('padding', 1);
      case 'c':
        return this.field('characters', this.readCount(1));
      default:
        return this.field(option === 's' ? 'terminated' : 'setting', 0);
    }
  }

  /** How many bytes must be skipped at `offset` before this field. */
  paddingAt(offset: number): number {
    if (this.size === 0 || this.kind === 'characters') return 0;
    const unit = Math.min(this.size, this.alignment);
    return (unit - (offset & (unit - 1))) & (unit - 1);
  }

  get isAlphanumeric(): boolean {
    return /[a-z\d]/i.test(this.option);
  }

  applySetting(): void {
    const { option } = this;
    if (option === '<' || option === '>') this.isLittleEndian = option === '<';
    else if (option === '!') {
      const alignment = this.readCount(NATIVE_ALIGNMENT);
      if (alignment === 0 || (alignment & (alignment - 1)) !== 0) {
        throw new LibraryError(`alignment ${alignment} is not a power of 2`);
      }
      this.alignment = alignment;
    } else if (option !== ' ') throw new ArgumentError(1, `invalid format option '${option}'`);
  }

  private field(kind: FieldKind, size: number): true {
    this.kind = kind;
    this.size = size;
    return true;
  }

  private integer(size: number): true {
    if (size > LARGEST_INTEGER_SIZE) {
      throw new LibraryError(`integral size ${size} is larger than limit of ${LARGEST_INTEGER_SIZE}`);
    }
    return this.field(this.option >= 'a' ? 'signed' : 'unsigned', size);
  }

  private readCount(fallback: number): number {
    const start = this.at;
    let count = 0;
    for (; this.at < this.format.length; this.at++) {
      const digit = this.format.charCodeAt(this.at) - 48;
      if (digit < 0 || digit > 9) break;
      count = count * 10 + digit;
      if (count >= 2 ** 31) throw new LibraryError('integral size overflow');
    }
    return this.at === start ? fallback : count;
  }
}

/** Writes a field that takes an argument, and gives its size. */
function packField(output: Output, { kind, size, isLittleEndian }: Layout, args: Arguments, position: number): number {
  if (kind === 'float') writeFloat(output, checkNumber(args, position), size, isLittleEndian);
  else if (kind === 'signed' || kind === 'unsigned') {
    writeInteger(output, castToUnsignedBits(checkNumber(args, position)), size, isLittleEndian);
  } else {
    const text = checkString(args, position);
    // Redis names the argument after the one at fault.
    if (text.length < size) throw new ArgumentError(position + 1, 'string too short');
    const length = size === 0 ? text.length : size;
    output.range(text, 0, length);
    if (kind === 'characters') return length;
    output.byte(0);
    return length + 1;
  }
  return size;
}

function pack(layout: Layout, args: Arguments, output: Output): Bytes {
  let offset = 0;
  let position = 2;
  while (layout.next()) {
    const zeroCount = layout.kind === 'padding' ? 1 : layout.paddingAt(offset);
    for (let count = 0; count < zeroCount; count++) output.byte(0);
    offset += zeroCount;
    if (layout.kind === 'setting') layout.applySetting();
    else if (layout.kind !== 'padding') {
      // A missing argument is reported as nil.
      offset += packField(output, layout, position > args.length ? args.concat(undefined) : args, position++);
    }
  }
  return output.finish();
}

function checkRoom(data: Bytes, offset: number, size: number): void {
  if (offset < 0 || offset + size > data.length) throw new ArgumentError(2, 'data string too short');
}

function takePreviousSize(values: LuaValue[]): number {
  const size = toNumber(values.pop());
  if (size === undefined) throw new LibraryError("format 'c0' needs a previous size");
  const bits = castToUnsignedBits(size);
  return bits < 0 ? bits + 2 ** 64 : bits;
}

function unpack(layout: Layout, args: Arguments): LuaValue[] {
  const data = checkString(args, 2);
  let offset = optionalInteger(args, 3, 1) - 1;
  if (offset === -1) throw new ArgumentError(3, 'offset must be 1 or greater');
  const values: LuaValue[] = [];
  while (layout.next()) {
    const { kind, isLittleEndian } = layout;
    let { size } = layout;
    offset += layout.paddingAt(offset);
    checkRoom(data, offset, size);
    checkSlots(args.length + values.length + 2, 'too many results');
    if (kind === 'signed' || kind === 'unsigned') {
      values.push(readInteger(data, offset, size, isLittleEndian, kind === 'signed'));
    } else if (kind === 'float') values.push(readFloat(data, offset, size, isLittleEndian));
    else if (kind === 'characters') {
      if (size === 0) size = takePreviousSize(values);
      checkRoom(data, offset, size);
      values.push(sliceBytes(data, offset, offset + size));
    } else if (kind === 'terminated') {
      const end = data.indexOf('\0', offset);
      if (end < 0) throw new LibraryError('unfinished string in data');
      values.push(sliceBytes(data, offset, end));
      size = end + 1 - offset;
    } else if (kind === 'setting') layout.applySetting();
    offset += size;
  }
  values.push(offset + 1);
  return values;
}

function sizeOf(layout: Layout): number {
  let total = 0;
  while (layout.next()) {
    const { kind, size } = layout;
    if (kind === 'terminated') throw new ArgumentError(1, "option 's' has no fixed size");
    if (kind === 'characters' && size === 0) throw new ArgumentError(1, "option 'c0' has no fixed size");
    total += layout.paddingAt(total) + size;
    // Only here are unknown letters and digits passed over.
    if (kind === 'setting' && !layout.isAlphanumeric) layout.applySetting();
  }
  return total;
}

export function createStructLibrary(vm: LuaState): LuaTable {
  const outputs = new OutputPool(vm);
  return LuaTable.fromFields({
    pack: (...args) => pack(new Layout(vm, args), args, outputs.take()),
    unpack: (...args) => vm.many(unpack(new Layout(vm, args), args)),
    size: (...args) => sizeOf(new Layout(vm, args)),
  });
}
