import { type Bytes, bytesFromArray, bytesToBuffer } from '../../support/bytes.js';
import { rotated, wrap } from '../../support/xxh3.js';
import { xxh128 } from '../../support/xxh128.js';

/** IDMPAUTO's id for a message, whatever the order of its fields. Files hold it, so it must be the one of Redis. */
export function fingerprintOf(fields: readonly Bytes[]): Bytes {
  let [lowSum, highSum, lowXor, highXor] = [0n, 0n, 0n, 0n];
  for (let at = 0; at < fields.length; at += 2) {
    const name = fields[at];
    const pair = bytesToBuffer(`${name}\0\0\0\0\0\0\0\0${fields[at + 1]}`);
    pair.writeUInt32LE(name.length, name.length);
    const [low, high] = xxh128(pair);
    lowSum += low;
    highSum += high;
    lowXor ^= low;
    highXor ^= high;
  }
  const fingerprint = Buffer.allocUnsafe(16);
  fingerprint.writeBigUInt64LE(wrap(lowSum) ^ rotated(highXor, 1n), 0);
  fingerprint.writeBigUInt64LE(wrap(highSum) ^ rotated(lowXor, 1n), 8);
  return bytesFromArray(fingerprint);
}
