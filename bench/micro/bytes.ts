// What each special path of src/support/bytes.ts gains over the plain call: npx tsx bench/micro/bytes.ts
import assert from 'node:assert/strict';
import * as bytes from '../../src/support/bytes.js';
import { median } from '../support/compare.js';

type Convert = (text: string, buffer: Buffer) => string;

const CALLS = 200_000;
const ROUNDS = 5;

const TEXTS = {
  command: 'HINCRBY',
  key: 'stock:{sale}:item:4711',
  'accented name': 'Zoë Müller, São Paulo',
  'JSON, 200 bytes': JSON.stringify({ id: 4711, cart: Array(13).fill('sku-00012345') }),
  'JSON, 4 KB': JSON.stringify(Array(270).fill('sku-00012345')),
};

/** Each special path, and the plain call that gives the same result. */
const PATHS: Record<string, [Convert, Convert]> = {
  bytesFromText: [bytes.bytesFromText, (text) => Buffer.from(text).toString('latin1')],
  bytesToText: [bytes.bytesToText, (text) => Buffer.from(text, 'latin1').toString()],
  bytesFromArray: [(_, buffer) => bytes.bytesFromArray(buffer), (_, buffer) => buffer.toString('latin1')],
  lowerAscii: [bytes.lowerAscii, (text) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase())],
  upperAscii: [bytes.upperAscii, (text) => text.replace(/[a-z]+/g, (letters) => letters.toUpperCase())],
};

function nanosecondsOf(convert: Convert, text: string, buffer: Buffer): number {
  const calls = Math.ceil(CALLS / (1 + text.length / 50));
  const rounds = Array.from({ length: ROUNDS }, () => {
    let length = 0;
    const startMs = performance.now();
    for (let call = 0; call < calls; call++) length += convert(text, buffer).length;
    assert(length > 0);
    return ((performance.now() - startMs) * 1e6) / calls;
  });
  return Math.round(median(rounds));
}

const rows = Object.entries(PATHS).flatMap(([path, converts]) =>
  Object.entries(TEXTS).map(([input, text]) => {
    const buffer = Buffer.from(text);
    const given = path === 'bytesFromText' ? text : buffer.toString('latin1');
    assert.equal(converts[0](given, buffer), converts[1](given, buffer));
    const [specialNs, plainNs] = converts.map((convert) => nanosecondsOf(convert, given, buffer));
    return { path, input, specialNs, plainNs, gain: Number((plainNs / specialNs).toFixed(1)) };
  }),
);
console.table(rows);
