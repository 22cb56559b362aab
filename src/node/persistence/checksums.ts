import { crc32 } from 'node:zlib';

const hex = (sum: number): string => sum.toString(16).padStart(8, '0');

/** CRC-32, as eight hexadecimal digits. */
export function checksumOf(pieces: Iterable<string | Uint8Array>): string {
  let sum = 0;
  for (const piece of pieces) sum = crc32(piece, sum);
  return hex(sum);
}

/** Adds a checksum to a short text. */
export const sealed = (text: string): string => `${text}:${hex(crc32(text))}`;

/** Undefined if the checksum is wrong or absent. */
export function unsealed(line: string): string | undefined {
  const text = line.slice(0, line.lastIndexOf(':'));
  return sealed(text) === line ? text : undefined;
}
