import { type Bytes, bytesFromArray } from '../support/bytes.js';

const LONGEST_USUAL_KEY = 32;
const LONGEST_REMEMBERED = 64;
const REMEMBERED_COUNT = 256;

/** Command names and SHAs come again and again. Reusing the string also reuses the hash that V8 keeps in it. */
const remembered: Bytes[] = new Array(REMEMBERED_COUNT).fill('');
const slotEndings = new Int32Array(REMEMBERED_COUNT);
const rememberedWords = new Int32Array((REMEMBERED_COUNT * LONGEST_REMEMBERED) / 4);

/** Makes the arguments in one buffer into strings that share no memory with it. */
export class ArgumentDecoder {
  private readonly words: DataView;

  constructor(readonly buffer: Buffer) {
    this.words = new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
  }

  /** `index` is the argument's place in its request. Two bytes must follow it in the buffer. */
  decode(start: number, length: number, index: number): Bytes {
    const mayRepeat = index === 0 ? length > 1 : index === 1 && length > LONGEST_USUAL_KEY;
    if (mayRepeat && length <= LONGEST_REMEMBERED) return this.recall(start, length);
    return bytesFromArray(this.buffer, start, start + length);
  }

  private recall(start: number, length: number): Bytes {
    const { words } = this;
    // The last word ends with the argument's line break, and may overlap the one before it.
    const lastAt = start + length - 2;
    const last = words.getInt32(lastAt, true);
    const slot = Math.imul(words.getInt32(start, true) + last + length, 0x9e3779b1) >>> 24;
    let isSame = remembered[slot].length === length && slotEndings[slot] === last;
    const base = (slot * LONGEST_REMEMBERED) >> 2;
    for (let at = start, word = base; isSame && at < lastAt; at += 4) {
      isSame = rememberedWords[word++] === words.getInt32(at, true);
    }
    if (isSame) return remembered[slot];
    for (let at = start, word = base; at < lastAt; at += 4) rememberedWords[word++] = words.getInt32(at, true);
    slotEndings[slot] = last;
    remembered[slot] = bytesFromArray(this.buffer, start, start + length);
    return remembered[slot];
  }
}
