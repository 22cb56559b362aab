/** Binary data held as a string with one character, 0 to 255, for each byte. Keys, values and Lua strings are Bytes. */
export type Bytes = string;

/** V8's longest string, 24 bytes short of Redis's 512 MB. */
export const MAX_BYTES_LENGTH = 2 ** 29 - 24;

/** V8 copies shorter substrings; longer ones point into their parent. */
const SHORTEST_SHARED_SLICE = 13;
/** A slice may keep this much of its parent alive, and as much again as its own length. */
const SHARED_PARENT_BYTES = 1024;

/** Up to here a loop beats the call into the runtime. */
const LONGEST_LOOPED_WRITE = 24;

const LONGEST_ASSEMBLED = 28;
type Assembler = (array: Uint8Array, start: number) => Bytes;
const assemblers: (Assembler | undefined)[] = new Array(LONGEST_ASSEMBLED + 1).fill(undefined);
const scratch = Buffer.alloc(LONGEST_ASSEMBLED);

const NON_ASCII = /[\u0080-\uffff]/;
/** Such text is its own bytes, and finding that out is up to seven times quicker than converting it: see bench/micro. */
const isShortAscii = (text: string): boolean => text.length <= 256 && !NON_ASCII.test(text);

/** `fromCharCode` is quick only with its arguments written out, so each length gets a function of its own. */
function createAssembler(length: number): Assembler {
  const codes = Array.from({ length }, (_, offset) => `array[start + ${offset}]`);
  return new Function('array', 'start', `return String.fromCharCode(${codes})`) as Assembler;
}

/** Making short strings is most of the cost of a request, and a call into the runtime for each would double it. */
export function bytesFromArray(array: Uint8Array, start = 0, end: number = array.length): Bytes {
  const length = end - start;
  if (length === 1) return String.fromCharCode(array[start]);
  if (length > LONGEST_ASSEMBLED) return Buffer.prototype.latin1Slice.call(array, start, end);
  assemblers[length] ??= createAssembler(length);
  return assemblers[length](array, start);
}

/** Gives where the bytes end. There must be room for them. */
export function writeBytes(buffer: Buffer, at: number, bytes: Bytes): number {
  const { length } = bytes;
  if (length > LONGEST_LOOPED_WRITE) Buffer.prototype.latin1Write.call(buffer, bytes, at, length);
  else for (let index = 0; index < length; index++) buffer[at + index] = bytes.charCodeAt(index);
  return at + length;
}

export function bytesToBuffer(bytes: Bytes): Buffer {
  return Buffer.from(bytes, 'latin1');
}

export function bytesFromText(text: string): Bytes {
  return isShortAscii(text) ? text : Buffer.from(text, 'utf8').toString('latin1');
}

export function bytesToText(bytes: Bytes): string {
  return isShortAscii(bytes) ? bytes : bytesToBuffer(bytes).toString('utf8');
}

/** A substring that is safe to store: it never keeps a much larger parent alive. */
export function sliceBytes(bytes: Bytes, start: number, end: number): Bytes {
  const length = end - start;
  if (length < SHORTEST_SHARED_SLICE || length * 2 + SHARED_PARENT_BYTES > bytes.length) return bytes.slice(start, end);
  return [bytes[start], bytes.slice(start + 1, end)].join('');
}

/** Not `replace`, which lists every match first, and ends the process when there are some tens of millions. */
export function mapBytes(bytes: Bytes, change: (byte: number) => number): Bytes {
  const buffer = bytesToBuffer(bytes);
  for (let at = 0; at < buffer.length; at++) buffer[at] = change(buffer[at]);
  return bytesFromArray(buffer);
}

const lowerByte = (byte: number): number => (byte >= 0x41 && byte <= 0x5a ? byte + 0x20 : byte);
const upperByte = (byte: number): number => (byte >= 0x61 && byte <= 0x7a ? byte - 0x20 : byte);

/** Changes A to Z only, as C does; `toLowerCase` would change bytes above 127 too. */
export function lowerAscii(bytes: Bytes): Bytes {
  if (bytes.length <= LONGEST_ASSEMBLED) {
    for (let at = 0; at < bytes.length; at++) scratch[at] = lowerByte(bytes.charCodeAt(at));
    return bytesFromArray(scratch, 0, bytes.length);
  }
  return NON_ASCII.test(bytes) ? mapBytes(bytes, lowerByte) : bytes.toLowerCase();
}

export function upperAscii(bytes: Bytes): Bytes {
  return NON_ASCII.test(bytes) ? mapBytes(bytes, upperByte) : bytes.toUpperCase();
}

/** V8 hashes very long strings by their length alone, so those are never looked up. */
export const LONGEST_SHARED_STRING = 1024;

/** V8's one shared copy of a string, which compares by address. Only property names are given one. */
export function intern(text: string): string {
  return text.length > LONGEST_SHARED_STRING ? text : Object.keys({ __proto__: null, [text]: 0 })[0];
}
