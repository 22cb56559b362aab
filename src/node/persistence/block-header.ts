// An increment is a row of blocks: whole units, behind a line that Redis skips as an annotation.
import { checksumOf, sealed, unsealed } from './checksums.js';

const TAG = '#CRC32:';
/** Either end gives a header away, so one changed byte cannot make it pass for some other annotation. */
const LOOKS_LIKE_HEADER = /^#CRC32:|:[\da-f]{8}:[\da-f]{8}\r\n$/;

export interface BlockHeader {
  readonly byteCount: number;
  readonly checksum: string;
}

/** The line has a checksum of its own, so that a length that leads past the end of the file can be believed. */
export const headerOfBlock = (chunks: readonly Buffer[], byteCount: number): Buffer =>
  Buffer.from(`${sealed(`${TAG}${byteCount}:${checksumOf(chunks)}`)}\r\n`, 'latin1');

/** `line` includes its line end. Gives undefined for any other annotation, and throws for a damaged header. */
export function parseBlockHeader(line: string): BlockHeader | undefined {
  if (!LOOKS_LIKE_HEADER.test(line)) return undefined;
  const text = line.endsWith('\r\n') ? unsealed(line.slice(0, -2)) : undefined;
  if (text === undefined) throw new Error('a checksum line is damaged');
  const [byteCount, checksum] = text.slice(TAG.length).split(':');
  return { byteCount: Number(byteCount), checksum };
}
