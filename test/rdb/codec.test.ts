import { describe, expect, test } from 'vitest';
import { Crc64 } from '../../src/rdb/crc64.js';
import { RdbError, TYPE } from '../../src/rdb/format.js';
import { decodeListpack, encodeListpack } from '../../src/rdb/listpack.js';
import { decodeLibraries, decodeValue, encodeLibraries, encodeValue } from '../../src/rdb/payload.js';
import { Random } from '../helpers/generators/index.js';
import { contentOf, fixture, readRecords, sealed } from './support.js';

const hex = (digits) => Buffer.from(digits.replaceAll(' ', ''), 'hex').toString('latin1');
const string = (bytes) => String.fromCharCode(bytes.length) + bytes;
const typed = (type, body) => sealed(String.fromCharCode(type) + body);
const listpack = (...items) => string(encodeListpack(items).toString('latin1'));

function ziplist(...entries) {
  const body = entries.map((entry) => hex('00') + entry).join('');
  const header = Buffer.alloc(10);
  header.writeUInt32LE(body.length + 11);
  header.writeUInt16LE(entries.length, 8);
  return string(`${header.toString('latin1')}${body}\xff`);
}

test('the checksum has its published check value, however the input is split', () => {
  const input = Buffer.from('123456789');
  for (let at = 0; at <= input.length; at++) {
    expect(new Crc64().update(input.subarray(0, at)).update(input.subarray(at)).value).toBe(0xe9c6d914c4b8d9can);
  }
});

test('a listpack keeps integers and strings on both sides of every width', () => {
  const edges = [7n, 12n, 15n, 23n, 31n, 63n].flatMap((bits) =>
    [-1n, 0n].flatMap((by) => [2n ** bits + by, -(2n ** bits) + by]),
  );
  const items = [
    ...edges.map(String),
    '007',
    ...[0, 63, 64, 125, 126, 4095, 4096, 16_377, 16_378].map((n) => 'x'.repeat(n)),
  ];
  expect(decodeListpack(encodeListpack(items))).toEqual(items);
});

test('libraries round-trip, and a value is no library', () => {
  const sources = ['#!lua name=a\n', 'x'.repeat(70_000)];
  expect(decodeLibraries(encodeLibraries(sources))).toEqual(sources);
  expect(() => decodeLibraries(encodeValue('x'))).toThrow(expect.objectContaining({ fault: 'unsupported' }));
});

test.each([
  [
    'a ziplist',
    typed(
      TYPE.listZiplist,
      ziplist(hex('f1'), hex('fd'), hex('fe 80'), hex('c0 0080'), hex('f0 000080'), hex('d0 00000080')),
    ),
    ['0', '12', '-128', '-32768', '-8388608', '-2147483648'],
  ],
  [
    'a list of ziplists',
    typed(
      TYPE.listOfZiplists,
      `\x02${ziplist('\x01a', '\x40\x01b')}${ziplist(hex('80 00000001 63'), hex('e0 ffffffffffffff7f'))}`,
    ),
    ['a', 'b', 'c', '9223372036854775807'],
  ],
  [
    'a list with a plain node',
    typed(TYPE.listOfListpacks, `\x02\x01${string('big')}\x02${listpack('x')}`),
    ['big', 'x'],
  ],
  ['a hash in a ziplist', typed(TYPE.hashZiplist, ziplist('\x01f', hex('f2'))), ['f', '1']],
  ['a zipmap', typed(TYPE.hashZipmap, string('\x02\x01f\x02\x01vv?\x01g\x00\x00\xff')), ['f', 'vv', 'g', '']],
  [
    'a sorted set in a ziplist',
    typed(TYPE.zsetZiplist, ziplist('\x01a', '\x031.5', '\x01b', hex('f2'))),
    ['b', 1, 'a', 1.5],
  ],
  ['scores as text', typed(TYPE.zsetWithTextScores, '\x02\x01a\xfe\x01b\x032.5'), ['b', 2.5, 'a', Infinity]],
  ['a score of -0', typed(TYPE.zsetListpack, listpack('a', '-0')), ['a', -0]],
  ['an intset', typed(TYPE.setIntset, string(hex('08000000 01000000 0000000000000080'))), ['-9223372036854775808']],
  ['LZF', typed(TYPE.string, hex('c3 06 0e 01 6162 e0 03 01')), 'ab'.repeat(7)],
])('%s is read', (_name, payload, expected) => {
  expect(contentOf(decodeValue(payload))).toEqual(expected);
});

test('a stream of Redis 6 gets the counters that it lacks', () => {
  const node = string(hex('0000000000000005 0000000000000000')) + listpack(1, 0, 1, 'f', 0, 2, 0, 0, 'v', 4);
  const stream = decodeValue(typed(TYPE.stream1, `\x01${node}\x01\x05\x00\x01${string('g')}\x05\x00\x00\x00`));
  expect([contentOf(stream), stream.entriesAdded, stream.group('g').entriesRead]).toEqual([['5-0', 'f', 'v'], 1, 1]);
});

test('a stream whose stored length is off has the length of its entries', () => {
  const node = string(hex('0000000000000005 0000000000000000')) + listpack(1, 0, 1, 'f', 0, 2, 0, 0, 'v', 4);
  expect(decodeValue(typed(TYPE.stream1, `\x01${node}\x07\x05\x00\x00`)).size).toBe(1);
});

describe('a payload is refused', () => {
  test.each([
    ['checksum', `${encodeValue('abc').slice(0, -1)}?`, 'the checksum is wrong'],
    ['version', sealed('\x00\x01a', 15), 'RDB version 15'],
    ['unsupported', typed(TYPE.array, ''), 'an array'],
    ['unsupported', typed(TYPE.module, hex('81 45e25238df912c00')), "the module 'ReJSON-RL'"],
    ['malformed', typed(TYPE.string, hex('80 1fffff00')), 'ends early'],
    ['malformed', typed(TYPE.string, hex('c3 02 80 1fffff00 0061')), 'false length'],
    ['malformed', typed(TYPE.string, hex('c3 02 03 20 05')), 'compressed string is damaged'],
    ['malformed', typed(TYPE.list, hex('81 00ffffffffffffff')), 'more than the data'],
    ['malformed', typed(TYPE.setIntset, string(hex('08000000 ffffffff'))), 'damaged intset'],
    ['malformed', typed(TYPE.set, '\x02\x01a\x01a'), 'duplicate member'],
    ['malformed', typed(TYPE.hashListpack, listpack('f', 1, 'f', 2)), 'duplicate field'],
    ['malformed', typed(TYPE.hashListpack, listpack('f')), 'odd number'],
    ['malformed', typed(TYPE.zsetListpack, listpack('a', 1, 'a', 2)), 'duplicate member'],
    ['malformed', typed(TYPE.zset, `\x01\x01a${hex('000000000000f87f')}`), 'not a number'],
    ['malformed', typed(TYPE.hash, '\x00'), 'a hash is empty'],
    ['malformed', typed(TYPE.listOfListpacks, `\x01\x02${listpack()}`), 'a list is empty'],
    ['malformed', typed(TYPE.string, '\x01ab'), 'bytes follow'],
  ])('as %s (case %#)', (fault, payload, message) => {
    expect(() => decodeValue(payload)).toThrow(
      expect.objectContaining({ fault, message: expect.stringContaining(message) }),
    );
  });
});

test('a mutated file is refused as an RdbError, or gives values that round-trip', () => {
  const random = new Random(1);
  const outcomes = { read: 0, refused: 0 };
  const original = fixture('redis-7.4.rdb').fill(0, fixture('redis-7.4.rdb').length - 8);
  const ownForms = readRecords(original).map(({ value }) => encodeValue(value).slice(0, -10));
  const mutated = (bytes) => {
    const copy = Buffer.from(bytes, 'latin1');
    for (let left = random.int(1, 3); left > 0; left--) {
      copy[random.int(0, copy.length - 1)] = random.pick([0, 1, 0x80, 0x81, 0xc3, 0xff, random.int(0, 255)]);
    }
    return copy;
  };
  const attempts = [
    () => readRecords(mutated(original)).map(({ value }) => value),
    () => [decodeValue(sealed(mutated(random.pick(ownForms)).toString('latin1')))],
    () => [
      decodeValue(sealed(mutated(ownForms.find((form) => form.charCodeAt(0) === TYPE.stream2)).toString('latin1'))),
    ],
  ];
  for (let round = 0; round < Number(process.env.ATOMIS_FUZZ_ROUNDS ?? 3000); round++) {
    let values;
    try {
      values = attempts[round % attempts.length]();
    } catch (thrown) {
      if (!(thrown instanceof RdbError)) throw thrown;
    }
    outcomes[values === undefined ? 'refused' : 'read']++;
    for (const payload of (values ?? []).map((value) => encodeValue(value)))
      expect(encodeValue(decodeValue(payload))).toBe(payload);
  }
  expect(Math.min(outcomes.read, outcomes.refused)).toBeGreaterThan(300);
});
