import {
  ArgumentError,
  type Arguments,
  argumentAt,
  checkInt,
  checkOption,
  type LuaFunction,
  type LuaState,
} from '../native.js';

/** As in Redis, settings outlive the script that changed them; `cjson.new()` gives a private set. */
export class JsonSettings {
  convertsSparse = false;
  sparseRatio = 2;
  sparseSafeLength = 10;
  encodeMaxDepth = 1000;
  decodeMaxDepth = 1000;
  numberPrecision = 14;
  /** Only says how cjson manages its memory, so it changes no result. */
  keepsBuffer = true;
  encodeInvalidNumbers: boolean | 'null' = false;
  decodeInvalidNumbers = true;
  marksDecodedArrays = false;
}

const LARGEST_INT = 2 ** 31 - 1;

function checkCount(args: Arguments, most: number): void {
  if (args.length > most) throw new ArgumentError(most + 1, 'found too many arguments');
}

function integerSetting(args: Arguments, position: number, current: number, least: number, most: number): number {
  if (argumentAt(args, position) === undefined) return current;
  const value = checkInt(args, position);
  // cjson blames the first argument whichever is at fault.
  if (value < least || value > most) throw new ArgumentError(1, `expected integer between ${least} and ${most}`);
  return value;
}

function switchSetting(args: Arguments, current: boolean): boolean {
  const value = argumentAt(args, 1);
  if (value === undefined) return current;
  return typeof value === 'boolean' ? value : checkOption(args, 1, ['off', 'on']) === 'on';
}

/** Each function changes the settings for which it gets an argument, and returns them as they then are. */
export function createSettingFunctions(vm: LuaState, settings: JsonSettings): Record<string, LuaFunction> {
  const integer =
    (name: 'encodeMaxDepth' | 'decodeMaxDepth' | 'numberPrecision', most: number): LuaFunction =>
    (...args) => {
      checkCount(args, 1);
      settings[name] = integerSetting(args, 1, settings[name], 1, most);
      return settings[name];
    };
  const onOrOff =
    (name: 'keepsBuffer' | 'decodeInvalidNumbers' | 'marksDecodedArrays'): LuaFunction =>
    (...args) => {
      checkCount(args, 1);
      settings[name] = switchSetting(args, settings[name]);
      return settings[name];
    };
  return {
    ...(vm.host.dialect?.marksJsonArrays && { decode_array_with_array_mt: onOrOff('marksDecodedArrays') }),
    encode_sparse_array: (...args) => {
      checkCount(args, 3);
      settings.convertsSparse = switchSetting(args, settings.convertsSparse);
      settings.sparseRatio = integerSetting(args, 2, settings.sparseRatio, 0, LARGEST_INT);
      settings.sparseSafeLength = integerSetting(args, 3, settings.sparseSafeLength, 0, LARGEST_INT);
      return vm.many([settings.convertsSparse, settings.sparseRatio, settings.sparseSafeLength]);
    },
    encode_max_depth: integer('encodeMaxDepth', LARGEST_INT),
    decode_max_depth: integer('decodeMaxDepth', LARGEST_INT),
    encode_number_precision: integer('numberPrecision', 14),
    encode_keep_buffer: onOrOff('keepsBuffer'),
    encode_invalid_numbers: (...args) => {
      checkCount(args, 1);
      const value = argumentAt(args, 1);
      if (value !== undefined) settings.encodeInvalidNumbers = value === 'null' ? value : switchSetting(args, false);
      return settings.encodeInvalidNumbers;
    },
    decode_invalid_numbers: onOrOff('decodeInvalidNumbers'),
  };
}
