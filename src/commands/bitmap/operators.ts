import { type AnyString, viewOfString } from '../../store/types/string/string.js';

const WORD_BYTES = 4;

/** A loop for each operator, so that none has to ask which it is. */
const WORD_LOOPS = {
  and(result: Int32Array, source: Int32Array): void {
    for (let at = 0; at < source.length; at++) result[at] &= source[at];
  },
  or(result: Int32Array, source: Int32Array): void {
    for (let at = 0; at < source.length; at++) result[at] |= source[at];
  },
  xor(result: Int32Array, source: Int32Array): void {
    for (let at = 0; at < source.length; at++) result[at] ^= source[at];
  },
};

function invert(words: Int32Array): void {
  for (let at = 0; at < words.length; at++) words[at] = ~words[at];
}

/** The whole words. They are a copy if the bytes do not start at a word. */
function wholeWordsOf(bytes: Uint8Array): Int32Array {
  const { buffer, byteOffset } = bytes.byteOffset % WORD_BYTES === 0 ? bytes : new Uint8Array(bytes);
  return new Int32Array(buffer, byteOffset, Math.floor(bytes.length / WORD_BYTES));
}

/** The result of BITOP, in a buffer of its own. Sources count as padded with zeros to `length`. */
export function combine(operator: 'and' | 'or' | 'xor' | 'not', sources: readonly AnyString[], length: number): Buffer {
  const result = Buffer.allocUnsafeSlow(length);
  result.fill(0, viewOfString(sources[0]).copy(result));
  const words = wholeWordsOf(result);
  if (operator === 'not') {
    invert(words);
    for (let at = words.byteLength; at < length; at++) result[at] ^= 255;
    return result;
  }
  for (const source of sources.slice(1)) {
    const bytes = viewOfString(source);
    const sourceWords = wholeWordsOf(bytes);
    WORD_LOOPS[operator](words, sourceWords);
    for (let at = sourceWords.byteLength; at < bytes.length; at++) {
      if (operator === 'and') result[at] &= bytes[at];
      else if (operator === 'or') result[at] |= bytes[at];
      else result[at] ^= bytes[at];
    }
    if (operator === 'and') result.fill(0, bytes.length);
  }
  return result;
}
