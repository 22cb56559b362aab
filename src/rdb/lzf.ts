import { MAX_BYTES_LENGTH } from '../support/bytes.js';
import { malformed } from './format.js';

const FIRST_REFERENCE = 32;
const LONG_REFERENCE = 7;
const SHORTEST_MATCH = 2;

/** Walks the runs and gives the length that they expand to. With an `output`, it also expands them. */
function walk(input: Uint8Array, output: Uint8Array | undefined): number {
  let written = 0;
  let at = 0;
  while (at < input.length) {
    const control = input[at++];
    const isLiteral = control < FIRST_REFERENCE;
    let count = control + 1;
    let from = at;
    if (isLiteral) at += count;
    else {
      count = control >>> 5;
      if (count === LONG_REFERENCE) count += input[at++];
      count += SHORTEST_MATCH;
      from = written - ((control & 31) << 8) - input[at++] - 1;
    }
    if (at > input.length || from < 0) throw malformed('a compressed string is damaged');
    if (output !== undefined) {
      // Byte by byte, since a match may overlap what it produces.
      const source = isLiteral ? input : output;
      for (let index = 0; index < count; index++) output[written + index] = source[from + index];
    }
    written += count;
  }
  return written;
}

/** The claimed length is checked against the input before any of it is allocated. */
export function expandLzf(input: Uint8Array, claimedLength: number): Buffer {
  if (claimedLength > MAX_BYTES_LENGTH || walk(input, undefined) !== claimedLength) {
    throw malformed('a compressed string has a false length');
  }
  const output = Buffer.allocUnsafe(claimedLength);
  walk(input, output);
  return output;
}
