import { type ChainableCommander, Cluster, Redis } from 'ioredis';
import { deductStock, defineLibrary, defineScript, type Routine, transact } from '../../../src/client/index.js';

const { value } = await transact(new Redis(), ['key'], async (conn, multi) => {
  conn satisfies Redis;
  multi satisfies ChainableCommander;
  // @ts-expect-error This is node-redis's spelling.
  multi.hGetAll('key');
  return conn.get('key');
});
value satisfies string | null;
// @ts-expect-error The value is not `any`.
value satisfies number;

await transact(new Cluster([]), 'key', (conn, multi) => {
  conn satisfies Redis;
  // @ts-expect-error A connection to one node is not a cluster.
  conn.nodes();
  multi.hgetall('key');
});

// @ts-expect-error This is not a client.
await transact({}, ['key'], () => {});

const add = defineScript<[counter: string], [amount: number], number>('', { decode: Number });
// @ts-expect-error Nothing checks this result's type.
defineScript<[], [], number>('');
// @ts-expect-error Nor this one's.
defineLibrary('').function<[], [], number>('', { idempotent: true });
// @ts-expect-error The type cannot come from the variable either.
export const claimed: Routine<[], [], number> = defineScript('');
// @ts-expect-error Without `decode` the result is unknown.
(await defineScript<[], []>('').run(new Redis(), [], [])) satisfies number;
(await defineLibrary('').function('', { decode: String }).run(new Redis(), [], [])) satisfies string;
(await add.run(new Redis(), ['key'], [1])) satisfies number;
// @ts-expect-error A key is missing.
await add.run(new Redis(), [], [1]);
// @ts-expect-error The argument is not a number.
await add.run(new Cluster([]), ['key'], ['1']);

const outcome = await deductStock(new Redis(), { item: 'hat', buyer: 'ann', amount: 1n, requestId: 'id' });
// @ts-expect-error An unknown item has no counts.
outcome.remaining;
if (outcome.status === 'deducted') outcome.remaining satisfies bigint;
