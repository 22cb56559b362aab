import type { Bytes } from '../support/bytes.js';
import { parseInt64 } from '../support/integers.js';
import type { Body } from './memory/body.js';

export type ValueType = 'string' | 'hash' | 'list' | 'set' | 'zset' | 'stream';

/** What a key holds. A string is Bytes, a safe integer left by arithmetic, or a Container of type 'string'. */
export type Value = Bytes | number | Container;

/**
 * A value that changes in place, through the few primitives of its class. It is a handle that a lookup makes: the
 * data is packed in the key's record, or in a `Large` that the record names.
 */
export interface Container {
  /** For the store alone. */
  body: Body;
  readonly type: ValueType;
  /** Elements, or bytes for a string. */
  readonly size: number;
  /** The name that OBJECT ENCODING gives: what Redis, by default, would use after the same writes. */
  readonly encoding: string;
  /** A deep copy that is not stored anywhere. */
  clone(): Container;
}

export const typeOfValue = (value: Value): ValueType => (typeof value === 'object' ? value.type : 'string');

const LONGEST_EMBEDDED_STRING = 44;

/** What Redis, by default, would call the encoding of this content. */
export function encodingOf(value: Value): string {
  if (typeof value === 'object') return value.encoding;
  if (typeof value === 'number' || parseInt64(value) !== undefined) return 'int';
  return value.length <= LONGEST_EMBEDDED_STRING ? 'embstr' : 'raw';
}
