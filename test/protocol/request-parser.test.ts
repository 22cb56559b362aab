import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ProtocolError, RequestParser } from '../../src/protocol/request-parser.js';
import { encodeRequest } from '../helpers/raw-client.js';

const RUNS = { seed: 1, numRuns: Number(process.env.PARSER_RUNS ?? 500) };
const bytes = (maxLength) =>
  fc.uint8Array({ maxLength, size: 'max' }).map((array) => Buffer.from(array).toString('latin1'));
const chunkSizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 });

/** Feeds the stream in pieces through one reused buffer, and parses only after some of them. */
function parse(stream, sizes = [stream.length]) {
  const parser = new RequestParser();
  const shared = Buffer.alloc(Math.max(...sizes));
  const requests = [];
  try {
    for (let at = 0, turn = 0; at < stream.length; turn++) {
      const length = shared.write(stream.slice(at, at + sizes[turn % sizes.length]), 'latin1');
      at += length;
      parser.feed(shared, length);
      if (turn % 3 !== 1 || at === stream.length)
        for (let args = parser.next(); args; args = parser.next()) requests.push(args);
      parser.release();
      shared.fill(0);
    }
  } catch (thrown) {
    if (!(thrown instanceof ProtocolError)) throw thrown;
    requests.push(thrown.message);
  }
  return requests;
}

test('requests come out whole, wherever the stream is split', () => {
  const requests = fc.array(fc.array(bytes(70), { minLength: 1, maxLength: 80 }), { minLength: 1 });
  fc.assert(
    fc.property(requests, chunkSizes, (sent, sizes) => {
      expect(parse(sent.map(encodeRequest).join(''), sizes)).toEqual(sent);
    }),
    RUNS,
  );
});

test('any bytes give requests or a protocol error, the same however they are split', () => {
  const token = fc.oneof(
    fc.constantFrom(
      '*',
      '$',
      '\r\n',
      '\r',
      '\n',
      '-',
      '0',
      '1',
      '2',
      '"',
      "'",
      '\\',
      ' ',
      '*1\r\n',
      '$1\r\n',
      '99999999999',
    ),
    bytes(3),
  );
  fc.assert(
    fc.property(fc.array(token, { minLength: 1, maxLength: 40, size: 'max' }), chunkSizes, (tokens, sizes) => {
      const stream = `${tokens.join('')} `;
      expect(parse(stream, sizes)).toEqual(parse(stream));
    }),
    RUNS,
  );
});

test('inline commands know quotes and escapes, and skip blank lines', () => {
  expect(parse('\r\nset "a\\x41\\n" \'b\\\'\' c"d e"\r\nPING\n')).toEqual([['set', 'aA\n', "b'", 'cd e'], ['PING']]);
});

test('a declared length costs nothing before its bytes arrive', () => {
  const parser = new RequestParser();
  parser.feed(Buffer.from('*60000000\r\n$500000000\r\nabc'));
  expect(parser.next()).toBeUndefined();
  expect([parser.pendingBytes, parser.args.length]).toEqual([26, 64]);
});

test.for([1000, 65_536, 700_001])('long arguments come out whole from reads of %i bytes', (readBytes) => {
  const requests = [1_000_000, 5, 70_000, 2_500_000].map((length) => [
    'SET',
    'k',
    ''.padEnd(length, '0123456\r\n\xff!'),
  ]);
  const encode = (args) => `*3\r\n${args.map((arg) => `$${arg.length}\r\n${arg}\r\n`).join('')}`;
  const stream = Buffer.from(requests.map(encode).join(''), 'latin1');
  const parser = new RequestParser();
  const lent = Buffer.alloc(readBytes);
  const parsed = [];
  for (let at = 0; at < stream.length; at += readBytes) {
    parser.feed(lent, stream.copy(lent, 0, at));
    for (let args = parser.next(); args !== undefined; args = parser.next()) parsed.push(args);
    parser.release();
  }
  expect(parsed.map((args, at) => args.join() === requests[at].join())).toEqual([true, true, true, true]);
  expect([parser.offset, parser.pendingBytes]).toEqual([stream.length, 0]);
});
