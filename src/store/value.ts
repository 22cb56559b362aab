import type { Bytes } from '../support/bytes.js';
import { parseInt64 } from '../support/integers.js';
import type { UndoLog } from './undo-log.js';

export type ValueType = 'string' | 'hash' | 'list' | 'set' | 'zset' | 'stream';

/** What a key holds. A string is Bytes, a safe integer left by arithmetic, or a Container of type 'string'. */
export type Value = Bytes | number | Container;

/** What a stored container reports its changes to. */
export interface Home {
  readonly undo: UndoLog | undefined;
  grow(byteCount: number): void;
}

const STRING_HEADER_BYTES = 24;
const EMPTY_CONTAINER_BYTES = 320;

/** The estimated memory of one stored string, with the slot that points to it. */
export const sizeOfBytes = (bytes: Bytes): number => STRING_HEADER_BYTES + bytes.length;

export function sizeOfValue(value: Value): number {
  if (typeof value === 'string') return sizeOfBytes(value);
  return typeof value === 'number' ? 0 : value.bytes;
}

export const typeOfValue = (value: Value): ValueType => (typeof value === 'object' ? value.type : 'string');

/**
 * A value that changes in place. This is the gate for writes: a type has a few primitives that change it,
 * and each one records its inverse in `undo` and reports its change in size to `grow`.
 */
export abstract class Container {
  /** Estimated memory. */
  bytes: number = EMPTY_CONTAINER_BYTES;
  /** Unset until the container is stored, so building one records nothing. */
  home: Home | undefined = undefined;

  abstract get type(): ValueType;
  /** Elements, or bytes for a string. */
  abstract get size(): number;
  /** The name that OBJECT ENCODING gives: what Redis, by default, would use for this content. */
  abstract get encoding(): string;
  /** A deep copy that is not stored anywhere. */
  abstract clone(): Container;

  /** Set only inside an atomic unit. */
  protected get undo(): UndoLog | undefined {
    return this.home?.undo;
  }

  protected grow(byteCount: number): void {
    this.bytes += byteCount;
    this.home?.grow(byteCount);
  }
}

const LONGEST_EMBEDDED_STRING = 44;

/** What Redis, by default, would call the encoding of this content. */
export function encodingOf(value: Value): string {
  if (typeof value === 'object') return value.encoding;
  if (typeof value === 'number' || parseInt64(value) !== undefined) return 'int';
  return value.length <= LONGEST_EMBEDDED_STRING ? 'embstr' : 'raw';
}
