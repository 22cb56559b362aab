import type { Bytes } from '../../support/bytes.js';
import type { LuaValue } from './values.js';

// These are not JavaScript Errors, because capturing a stack trace would cost more than most scripts do.

/** An error whose value is final: nothing is added to it. */
export class LuaError {
  constructor(readonly value: LuaValue) {}
}

/** A library function's complaint. It reaches the script as "chunk:line: message", with the caller's position. */
export class LibraryError {
  constructor(readonly message: Bytes) {}
}

/** Reaches the script as "chunk:line: bad argument #position to 'name' (message)", named as the caller named it. */
export class ArgumentError {
  constructor(
    readonly position: number,
    readonly message: Bytes,
  ) {}
}

/** Ends the whole run for want of memory: no `pcall` or coroutine catches it. */
export class FatalError {
  constructor(readonly value: LuaValue) {}
}

export const OUT_OF_MEMORY = 'not enough memory';
export const READONLY_TABLE = 'Attempt to modify a readonly table';
