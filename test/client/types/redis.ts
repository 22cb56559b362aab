import { createClient, createCluster, RESP_TYPES } from 'redis';
import { defineScript, transact } from '../../../src/client/index.js';

const client = createClient();
const length = defineScript('', { decode: (reply) => BigInt(reply as string) });

const { value } = await transact(client, ['key'], async (conn, multi) => {
  conn satisfies typeof client;
  multi.hGetAll('key').incrBy('key', 1).set('key', 'value', { condition: 'NX' }).addCommand(['PING']);
  multi.json.set('key', '$', 1).incr('key');
  // @ts-expect-error The amount is not a number.
  multi.incr('key').incrBy('key', {});
  // @ts-expect-error This is ioredis's spelling.
  multi.hgetall('key');
  length.queue(multi, [], []);
  (await length.run(conn, [], [])) satisfies bigint;
  return conn.get('key');
});
value satisfies string | null;
// @ts-expect-error The value is not `any`.
value satisfies number;

const buffers = client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer });
(await transact(buffers, ['key'], (conn) => conn.get('key'))).value satisfies Buffer | null;

await transact(createCluster({ rootNodes: [] }), ['key'], async (conn, multi) => {
  await conn.watch('other');
  // @ts-expect-error A connection to one node is not a cluster.
  conn.masters;
  multi.hGetAll('key');
  // @ts-expect-error The amount is missing.
  multi.incrBy('key');
});
