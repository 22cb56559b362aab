import {
  ArgumentError,
  type Arguments,
  checkString,
  LibraryError,
  type LuaState,
  LuaTable,
  type LuaValue,
  NULL_USERDATA,
} from '../native.js';
import { JsonDecoder } from './json-decoder.js';
import { JsonEncoder } from './json-encoder.js';
import { JsonScanner } from './json-scanner.js';
import { createSettingFunctions, JsonSettings } from './json-settings.js';
import { OutputPool } from './output.js';
import { ShapeTree } from './table-builder.js';
import { runTask } from './task.js';

/** About what a module's table, functions and settings take. */
const MODULE_BYTES = 2048;

const encoded = (encoder: JsonEncoder): LuaValue => encoder.finish();
const decoded = (decoder: JsonDecoder): LuaValue => decoder.result;

function checkSingle(args: Arguments): void {
  if (args.length !== 1) throw new ArgumentError(1, 'expected 1 argument');
}

function createModule(vm: LuaState, outputs: OutputPool, shapes: ShapeTree): LuaTable {
  const settings = new JsonSettings();
  return LuaTable.fromFields({
    encode: (...args) => {
      checkSingle(args);
      return runTask(vm, new JsonEncoder(vm, settings, outputs.take(), args[0]), encoded);
    },
    decode: (...args) => {
      checkSingle(args);
      const text = checkString(args, 1);
      if (text.length >= 2 && (text.charCodeAt(0) === 0 || text.charCodeAt(1) === 0)) {
        throw new LibraryError('JSON parser does not support UTF-16 or UTF-32');
      }
      vm.allocate(text.length);
      const scanner = new JsonScanner(text, settings.decodeInvalidNumbers, outputs);
      return runTask(vm, new JsonDecoder(vm, scanner, shapes, settings), decoded);
    },
    ...createSettingFunctions(vm, settings),
    new: () => {
      vm.allocate(MODULE_BYTES);
      return createModule(vm, outputs, shapes);
    },
    null: NULL_USERDATA,
    _NAME: 'cjson',
    _VERSION: '2.1.0',
  });
}

export function createCjsonLibrary(vm: LuaState): LuaTable {
  return createModule(vm, new OutputPool(vm), new ShapeTree());
}
