import { openCluster } from 'atomis/testing';
import { Cluster } from 'ioredis';
import { createCluster } from 'redis';

const cluster = await openCluster({ primaries: 3, replicas: 1 });
const ioredis = new Cluster(cluster.nodes);
const nodeRedis = await createCluster({ rootNodes: cluster.nodes.map((socket) => ({ socket })) }).connect();

await ioredis.incr('stock');
await cluster.beginMove('stock').finish();
const moved = await nodeRedis.incr('stock');
await cluster.failOver('stock');
console.log(`${moved} ${await ioredis.incr('stock')}`);

ioredis.disconnect();
await nodeRedis.close();
await cluster.close();
