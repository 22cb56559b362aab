import { expect, test } from 'vitest';
import { embeddedForTest, send } from '../helpers/embedded.js';

const REFUSAL = "ERR One or more scores can't be converted into double";

test.each([
  ['redis-7.4', 1],
  ['valkey-8', 1],
  ['redis-8.8', REFUSAL],
  ['valkey-9', REFUSAL],
])('under %s, SORT of a weight that is empty or starts with a space gives %s', async (compat, expected) => {
  const { a } = await embeddedForTest({ compat });
  for (const weight of ['', ' 1']) {
    const reply = await send(a, 'DEL list', ['RPUSH', 'list', weight], 'SORT list STORE sorted');
    expect(reply.message ?? reply).toBe(expected);
  }
});
