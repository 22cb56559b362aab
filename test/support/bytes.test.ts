import { expect, test } from 'vitest';
import { status } from '../../src/protocol/reply.js';
import { lowerAscii, upperAscii } from '../../src/support/bytes.js';

test('case changes only in A to Z, and a status loses only its line breaks', () => {
  expect(lowerAscii('@AZ[az\xc0\xff')).toBe('@az[az\xc0\xff');
  expect(upperAscii('`az{AZ\xe0\xff')).toBe('`AZ{AZ\xe0\xff');
  expect(status('a\r\n\xff\t').text).toBe('a  \xff\t');
});

test('more changes than a regular expression can list are made all the same', () => {
  const count = 70_000_000;
  expect(lowerAscii('A\xff'.repeat(count)) === 'a\xff'.repeat(count)).toBe(true);
});
