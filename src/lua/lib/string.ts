import { type Bytes, lowerAscii, sliceBytes, upperAscii } from '../../support/bytes.js';
import {
  ArgumentError,
  type Arguments,
  checkFunction,
  checkInt,
  checkInteger,
  checkString,
  LibraryError,
  type LuaResult,
  type LuaState,
  LuaTable,
  type LuaValue,
  optionalInteger,
} from '../native.js';
import { createFormat } from './format.js';
import { OutputPool } from './output.js';
import { createPatternFunctions } from './pattern-functions.js';
import { checkSlots } from './task.js';

/** Changing the case of mixed text lists every run of letters first, so long text goes in pieces. */
const CASE_PIECE_BYTES = 2 ** 16;

/** A position that may count from the end, as one that counts from 1. It is 0 before the start. */
function absolute(position: number, text: Bytes): number {
  return position < 0 ? Math.max(position + text.length + 1, 0) : position;
}

function changeCase(vm: LuaState, text: Bytes, change: (piece: Bytes) => Bytes): Bytes {
  vm.allocate(text.length);
  let changed = '';
  for (let at = 0; at < text.length; at += CASE_PIECE_BYTES) changed += change(text.slice(at, at + CASE_PIECE_BYTES));
  return changed;
}

function byteValues(vm: LuaState, args: Arguments): LuaResult {
  const text = checkString(args, 1);
  const first = absolute(optionalInteger(args, 2, 1), text);
  const end = Math.min(absolute(optionalInteger(args, 3, first), text), text.length);
  const start = Math.max(first - 1, 0);
  if (end - start === 1) return text.charCodeAt(start);
  checkSlots(args.length + end - start, 'string slice too long');
  const codes: LuaValue[] = [];
  for (let at = start; at < end; at++) codes.push(text.charCodeAt(at));
  vm.burn(codes.length >> 2);
  return vm.many(codes);
}

function checkByte(args: Arguments, position: number): number {
  const code = checkInt(args, position);
  if (code < 0 || code > 255) throw new ArgumentError(position, 'invalid value');
  return code;
}

export function createStringLibrary(vm: LuaState): LuaTable {
  const outputs = new OutputPool(vm);
  return LuaTable.fromFields({
    sub: (...args) => {
      const text = checkString(args, 1);
      const start = Math.max(absolute(checkInteger(args, 2), text) - 1, 0);
      const end = Math.min(absolute(optionalInteger(args, 3, -1), text), text.length);
      if (start >= end) return '';
      vm.allocate(end - start);
      return sliceBytes(text, start, end);
    },
    format: createFormat(vm, outputs),
    ...createPatternFunctions(vm, outputs),
    len: (...args) => checkString(args, 1).length,
    byte: (...args) => byteValues(vm, args),
    char: (...args) => {
      if (args.length === 1) return String.fromCharCode(checkByte(args, 1));
      const output = outputs.take();
      for (let position = 1; position <= args.length; position++) output.byte(checkByte(args, position));
      return output.finish();
    },
    lower: (...args) => changeCase(vm, checkString(args, 1), lowerAscii),
    upper: (...args) => changeCase(vm, checkString(args, 1), upperAscii),
    rep: (...args) => {
      const text = checkString(args, 1);
      const count = Math.max(checkInt(args, 2), 0);
      vm.allocate(text.length * count);
      return text.repeat(count);
    },
    reverse: (...args) => {
      const text = checkString(args, 1);
      const output = outputs.take();
      for (let at = text.length - 1; at >= 0; at--) output.byte(text.charCodeAt(at));
      return output.finish();
    },
    // Functions are compiled to JavaScript, so there is no bytecode to give.
    dump: (...args) => {
      checkFunction(args, 1);
      throw new LibraryError('unable to dump given function');
    },
  });
}
