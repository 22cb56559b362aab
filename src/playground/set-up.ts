// The engine uses Node's global Buffer as it loads, so this module is imported first.
import { Buffer } from 'buffer/index.js';

const CHARACTERS_PER_CALL = 8192;

// The package's own Latin-1 goes through a string or an array for each byte, which takes seconds on a large value.
Object.assign(Buffer.prototype, {
  latin1Slice(this: Uint8Array, start: number, end: number): string {
    let text = '';
    for (let at = start; at < end; at += CHARACTERS_PER_CALL) {
      const piece = this.subarray(at, Math.min(end, at + CHARACTERS_PER_CALL));
      text += Reflect.apply(String.fromCharCode, undefined, piece);
    }
    return text;
  },
  latin1Write(this: Uint8Array, text: string, at: number, length: number): number {
    const count = Math.min(length, text.length, this.length - at);
    for (let index = 0; index < count; index++) this[at + index] = text.charCodeAt(index);
    return count;
  },
});
Object.assign(globalThis, { Buffer });
