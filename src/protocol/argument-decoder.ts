import { type Bytes, bytesFromArray } from '../support/bytes.js';

// Making strings is most of the cost of parsing, and a call into the runtime for each would cost more than a GET.

const LONGEST_ASSEMBLED = 24;
const LONGEST_REMEMBERED = 64;
const REMEMBERED_COUNT = 256;

/** A list of character codes for each length. */
const codeLists = Array.from({ length: LONGEST_ASSEMBLED + 1 }, (_, length) => Array.from({ length }, () => 0));

/** Command names and SHAs come again and again. Reusing the string also reuses the hash that V8 keeps in it. */
const remembered: Bytes[] = Array.from({ length: REMEMBERED_COUNT }, () => '');

function copy(buffer: Buffer, start: number, length: number): Bytes {
  if (length === 1) return String.fromCharCode(buffer[start]);
  if (length > LONGEST_ASSEMBLED) return bytesFromArray(buffer, start, start + length);
  const codes = codeLists[length];
  for (let at = 0; at < length; at++) codes[at] = buffer[start + at];
  return String.fromCharCode.apply(null, codes);
}

function recall(buffer: Buffer, start: number, length: number): Bytes {
  const slot =
    (buffer[start] * 31 + buffer[start + 1] * 7 + buffer[start + length - 1] * 3 + length) % REMEMBERED_COUNT;
  const known = remembered[slot];
  let at = known.length === length ? length - 1 : length;
  while (at >= 0 && at < length && known.charCodeAt(at) === buffer[start + at]) at--;
  if (at < 0) return known;
  remembered[slot] = copy(buffer, start, length);
  return remembered[slot];
}

/** The argument at `index` of its request, as a string that shares no memory with the buffer. */
export function decodeArgument(buffer: Buffer, start: number, length: number, index: number): Bytes {
  const mayRepeat = index === 0 || (index === 1 && length > LONGEST_ASSEMBLED);
  return mayRepeat && length <= LONGEST_REMEMBERED ? recall(buffer, start, length) : copy(buffer, start, length);
}
