import { createClient } from 'redis5';
import { transact } from '../../../src/client/index.js';

const { value } = await transact(createClient(), ['key'], (conn, multi) => {
  multi.json.set('key', '$', 1).incr('key');
  // @ts-expect-error The amount is not a number.
  multi.incrBy('key', {});
  return conn.get('key');
});
value satisfies string | null;
// @ts-expect-error The value is not `any`.
value satisfies number;
