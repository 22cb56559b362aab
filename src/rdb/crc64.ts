// The Jones polynomial, reflected, in two halves: BigInt would be a hundred times slower.
const POLYNOMIAL_HIGH = 0x95ac9329 | 0;
const POLYNOMIAL_LOW = 0xac4bc9b5 | 0;
const SLICES = 8;
const SLICE_LENGTH = 512;

/** A constant, so that V8 knows its place and length. It is filled at its first use. */
const table = new Int32Array(SLICES * SLICE_LENGTH);
let isTableFilled = false;

/** Slice `n` holds, for each byte, the low and high half of the CRC of that byte followed by `n` zero bytes. */
function fillTable(): void {
  for (let byte = 0; byte < 256; byte++) {
    let low = byte;
    let high = 0;
    for (let slice = 0; slice < SLICES; slice++) {
      for (let bit = 0; bit < 8; bit++) {
        const mask = -(low & 1);
        low = ((low >>> 1) | (high << 31)) ^ (POLYNOMIAL_LOW & mask);
        high = (high >>> 1) ^ (POLYNOMIAL_HIGH & mask);
      }
      table[slice * SLICE_LENGTH + byte * 2] = low;
      table[slice * SLICE_LENGTH + byte * 2 + 1] = high;
    }
  }
  isTableFilled = true;
}

/** The checksum of RDB files and DUMP payloads, taken eight bytes at a step. */
export class Crc64 {
  private low = 0;
  private high = 0;

  get value(): bigint {
    return (BigInt(this.high >>> 0) << 32n) | BigInt(this.low >>> 0);
  }

  update(bytes: Uint8Array): this {
    if (!isTableFilled) fillTable();
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let { low, high } = this;
    let at = 0;
    for (const last = bytes.length - SLICES; at <= last; at += SLICES) {
      low ^= view.getInt32(at, true);
      high ^= view.getInt32(at + 4, true);
      const a = 7 * SLICE_LENGTH + ((low & 255) << 1);
      const b = 6 * SLICE_LENGTH + ((low >>> 7) & 510);
      const c = 5 * SLICE_LENGTH + ((low >>> 15) & 510);
      const d = 4 * SLICE_LENGTH + ((low >>> 23) & 510);
      const e = 3 * SLICE_LENGTH + ((high & 255) << 1);
      const f = 2 * SLICE_LENGTH + ((high >>> 7) & 510);
      const g = SLICE_LENGTH + ((high >>> 15) & 510);
      const h = (high >>> 23) & 510;
      low = table[a] ^ table[b] ^ table[c] ^ table[d] ^ table[e] ^ table[f] ^ table[g] ^ table[h];
      high = table[a + 1] ^ table[b + 1] ^ table[c + 1] ^ table[d + 1];
      high ^= table[e + 1] ^ table[f + 1] ^ table[g + 1] ^ table[h + 1];
    }
    for (; at < bytes.length; at++) {
      const entry = ((low ^ bytes[at]) & 255) << 1;
      low = ((low >>> 8) | (high << 24)) ^ table[entry];
      high = (high >>> 8) ^ table[entry + 1];
    }
    this.low = low;
    this.high = high;
    return this;
  }
}
