// The engine uses Node's global Buffer as it loads, so this module is imported first.
import { Buffer } from 'buffer/index.js';

Object.assign(Buffer.prototype, {
  latin1Slice(this: Uint8Array, start: number, end: number): string {
    return Buffer.from(this.buffer as ArrayBuffer, this.byteOffset, this.byteLength).toString('latin1', start, end);
  },
});
Object.assign(globalThis, { Buffer });
