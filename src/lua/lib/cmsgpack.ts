import {
  ArgumentError,
  type Arguments,
  checkInt,
  checkString,
  LibraryError,
  type LuaResult,
  type LuaState,
  LuaTable,
  optionalInt,
} from '../native.js';
import { MessagePackDecoder } from './cmsgpack-decoder.js';
import { MessagePackEncoder } from './cmsgpack-encoder.js';
import { OutputPool } from './output.js';
import { ShapeTree } from './table-builder.js';
import { MOST_STACK_SLOTS, runTask } from './task.js';

const NO_LIMIT = -1;

const packed = (encoder: MessagePackEncoder): LuaResult => encoder.finish();
const allValues = (decoder: MessagePackDecoder): LuaResult => decoder.allValues();
const offsetAndValues = (decoder: MessagePackDecoder): LuaResult => decoder.offsetAndValues();

export function createCmsgpackLibrary(vm: LuaState): LuaTable {
  const outputs = new OutputPool(vm);
  const shapes = new ShapeTree();

  /** With neither a limit nor an offset it gives every value, and no offset. */
  function unpack(args: Arguments, limit: number, offset: number, argumentCount: number): LuaResult {
    const data = checkString(args, 1);
    if (offset < 0 || limit < 0) {
      // Redis shows the length of the data as the limit.
      throw new LibraryError(`Invalid request to unpack with offset of ${offset} and limit of ${data.length}.`);
    }
    if (offset > data.length)
      throw new LibraryError(`Start offset ${offset} greater than input length ${data.length}.`);
    const isWhole = limit === 0 && offset === 0;
    if (isWhole) vm.allocate(data.length);
    const decoder = new MessagePackDecoder(vm, shapes, data, offset, isWhole ? NO_LIMIT : limit, argumentCount);
    return runTask(vm, decoder, isWhole ? allValues : offsetAndValues);
  }

  return LuaTable.fromFields({
    pack: (...args) => {
      if (args.length === 0) throw new ArgumentError(0, 'MessagePack pack needs input.');
      if (args.length * 2 > MOST_STACK_SLOTS) throw new ArgumentError(0, 'Too many arguments for MessagePack pack.');
      return runTask(vm, new MessagePackEncoder(vm, outputs.take(), args), packed);
    },
    unpack: (...args) => unpack(args, 0, 0, args.length),
    unpack_one: (...args) => unpack(args, 1, optionalInt(args, 2, 0), 1),
    unpack_limit: (...args) => unpack(args, checkInt(args, 2), optionalInt(args, 3, 0), 1),
    _NAME: 'cmsgpack',
    _VERSION: 'lua-cmsgpack 0.4.0',
    _COPYRIGHT: `Copyright (C) 2012, ${vm.host.dialect?.isValkey ? 'Redis Ltd.' : 'Salvatore Sanfilippo'}`,
    _DESCRIPTION: 'MessagePack C implementation for Lua',
  });
}
