import { sha1 } from '@noble/hashes/legacy.js';
import { type Bytes, bytesToBuffer } from '../support/bytes.js';

export const sha1Hex = (bytes: Bytes): string => Buffer.from(sha1(bytesToBuffer(bytes))).toString('hex');
