import type { Client } from '../../engine/client.js';
import { WRONG_TYPE, wrongArity } from '../../engine/errors.js';
import type { KeyUse } from '../../engine/key-specs.js';
import { ErrorReply, error } from '../../protocol/reply.js';
import { bytesOfString, isString } from '../../store/types/string/string.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';

interface Condition {
  readonly test: 'ifeq' | 'ifne' | 'nx' | 'xx';
  /** The position of its key. A value to compare with follows it. */
  readonly keyIndex: number;
}

export interface ExecOptions {
  readonly isAtomic: boolean;
  readonly conditions: readonly Condition[];
}

const PLAIN: ExecOptions = { isAtomic: false, conditions: [] };
const BAD_CONDITION = error('invalid check condition syntax');

const comparesValue = (test: string): test is 'ifeq' | 'ifne' => test === 'ifeq' || test === 'ifne';

/** Reads `EXEC [ATOMIC] [IFEQ key value | IFNE key value | NX key | XX key]...`, in any order. */
export function readExecOptions(args: readonly Bytes[]): ExecOptions | ErrorReply {
  if (args.length === 1) return PLAIN;
  let isAtomic = false;
  const conditions: Condition[] = [];
  for (let index = 1; index < args.length; index++) {
    const test = lowerAscii(args[index]);
    if (test === 'atomic') isAtomic = true;
    else if (comparesValue(test) || test === 'nx' || test === 'xx') {
      conditions.push({ test, keyIndex: index + 1 });
      index += comparesValue(test) ? 2 : 1;
      if (index >= args.length) return BAD_CONDITION;
      // What uses none of our options gets Redis's own answer.
    } else return index === 1 ? wrongArity('exec') : BAD_CONDITION;
  }
  return { isAtomic, conditions };
}

export function keysOfConditions(args: readonly Bytes[]): KeyUse[] {
  const options = readExecOptions(args);
  if (options instanceof ErrorReply) return [];
  // NX and XX too: whether the transaction ran tells whether the key exists.
  return options.conditions.map(({ keyIndex }) => ({ index: keyIndex, flags: ['RO', 'access'] }));
}

/** Gives WRONGTYPE for a comparison with something that is no string. */
export function holds(client: Client, args: readonly Bytes[], { test, keyIndex }: Condition): boolean | ErrorReply {
  const value = client.lookup(args[keyIndex]);
  if (!comparesValue(test)) return (value !== undefined) === (test === 'xx');
  if (value !== undefined && !isString(value)) return WRONG_TYPE;
  return (value !== undefined && bytesOfString(value) === args[keyIndex + 1]) === (test === 'ifeq');
}
