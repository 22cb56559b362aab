// The engine uses Node's global Buffer as it loads, so this module is imported first.
import { Buffer } from 'buffer/index.js';

Object.assign(Buffer.prototype, {
  latin1Slice(this: Uint8Array, start: number, end: number): string {
    return Buffer.from(this.buffer as ArrayBuffer, this.byteOffset, this.byteLength).toString('latin1', start, end);
  },
  latin1Write(this: Buffer, text: string, at: number, length: number): number {
    return this.write(text, at, length, 'latin1');
  },
});
Object.assign(globalThis, { Buffer });
