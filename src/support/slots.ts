import type { Bytes } from './bytes.js';

export const SLOT_COUNT = 16_384;

/**
 * The CRC-16/XMODEM of the key, or of its `{tag}` if that is not empty. The `cluster-key-slot` package
 * will not do: after an empty tag, as in `{}{a}`, it hashes up to the next brace, and Redis hashes the whole key.
 */
export function slotOf(key: Bytes): number {
  const opening = key.indexOf('{');
  const closing = opening < 0 ? -1 : key.indexOf('}', opening);
  const hashed = closing > opening + 1 ? key.slice(opening + 1, closing) : key;
  let crc = 0;
  for (let at = 0; at < hashed.length; at++) {
    let mixed = (crc >> 8) ^ hashed.charCodeAt(at);
    mixed ^= mixed >> 4;
    crc = ((crc << 8) ^ (mixed << 12) ^ (mixed << 5) ^ mixed) & 0xffff;
  }
  return crc % SLOT_COUNT;
}
