import { type Bytes, bytesFromArray } from '../support/bytes.js';

const LONGEST_USUAL_KEY = 32;
const LONGEST_REMEMBERED = 64;
const REMEMBERED_COUNT = 256;

/** Command names and SHAs come again and again. Reusing the string also reuses the hash that V8 keeps in it. */
const remembered: Bytes[] = new Array(REMEMBERED_COUNT).fill('');
const rememberedBytes = new Uint8Array(REMEMBERED_COUNT * LONGEST_REMEMBERED);

function recall(buffer: Buffer, start: number, length: number): Bytes {
  const slot =
    (buffer[start] * 31 + buffer[start + 1] * 7 + buffer[start + length - 1] * 3 + length) % REMEMBERED_COUNT;
  const base = slot * LONGEST_REMEMBERED;
  let at = length - 1;
  while (at >= 0 && rememberedBytes[base + at] === buffer[start + at]) at--;
  if (at < 0 && remembered[slot].length === length) return remembered[slot];
  for (; at >= 0; at--) rememberedBytes[base + at] = buffer[start + at];
  remembered[slot] = bytesFromArray(buffer, start, start + length);
  return remembered[slot];
}

/** The argument at `index` of its request, as a string that shares no memory with the buffer. */
export function decodeArgument(buffer: Buffer, start: number, length: number, index: number): Bytes {
  const mayRepeat = index === 0 || (index === 1 && length > LONGEST_USUAL_KEY);
  return mayRepeat && length <= LONGEST_REMEMBERED
    ? recall(buffer, start, length)
    : bytesFromArray(buffer, start, start + length);
}
