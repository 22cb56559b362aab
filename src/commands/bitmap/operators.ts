import { type AnyString, viewOfString } from '../../store/types/string/string.js';

const WORD_BYTES = 4;

type PlainOperator = 'and' | 'or' | 'xor' | 'not';
type SetOperator = 'diff' | 'diff1' | 'andor' | 'one';

export const isSetOperator = (name: string): name is SetOperator => /^(diff1?|andor|one)$/.test(name);
export const isOperator = (name: string): name is PlainOperator | SetOperator =>
  /^(and|x?or|not)$/.test(name) || isSetOperator(name);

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

function fold(operator: PlainOperator, sources: readonly Buffer[], length: number): Buffer {
  const result = Buffer.allocUnsafeSlow(length);
  result.fill(0, sources[0].copy(result));
  const words = wholeWordsOf(result);
  if (operator === 'not') {
    invert(words);
    for (let at = words.byteLength; at < length; at++) result[at] ^= 255;
    return result;
  }
  for (const bytes of sources.slice(1)) {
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

/** The bits that are set in exactly one source. */
function setOnce(sources: readonly Buffer[], length: number): Buffer {
  const once = Buffer.allocUnsafeSlow(length).fill(0);
  const ever = new Uint8Array(length);
  for (const bytes of sources) {
    for (let at = 0; at < bytes.length; at++) {
      once[at] = (once[at] & ~bytes[at]) | (bytes[at] & ~ever[at]);
      ever[at] |= bytes[at];
    }
  }
  return once;
}

/** The result of BITOP, in a buffer of its own. Sources count as padded with zeros to `length`. */
export function combine(operator: PlainOperator | SetOperator, strings: readonly AnyString[], length: number): Buffer {
  const sources = strings.map((source) => viewOfString(source));
  if (!isSetOperator(operator)) return fold(operator, sources, length);
  if (operator === 'one') return setOnce(sources, length);
  const [first, ...rest] = sources;
  const others = fold('or', rest, length);
  const shared = fold('and', [first, others], length);
  return operator === 'andor' ? shared : fold('xor', [operator === 'diff' ? first : others, shared], length);
}
