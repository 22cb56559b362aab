// A flash sale four ways: many buyers at once, and little stock. Run it with `npm run demo`.
import { Atomis } from 'atomis';
import { Redis } from 'ioredis';

const STOCK = 100;
const BUYERS = 5000;
const CONNECTIONS = 50;

const BUY_SCRIPT = `
if tonumber(redis.call('GET', KEYS[1])) < 1 then return 0 end
redis.call('DECR', KEYS[1])
redis.call('SADD', KEYS[2], ARGV[1])
return 1`;

/** Tries to buy one item, and gives the number of retries that it took. */
type Buy = (redis: Redis, buyer: string) => Promise<number>;

const isInStock = async (redis: Redis): Promise<boolean> => Number(await redis.get('stock')) > 0;
const commit = (redis: Redis, buyer: string): Promise<unknown> =>
  redis.multi().decr('stock').sadd('orders', buyer).exec();

const WAYS: Record<string, Buy> = {
  async 'GET then DECR'(redis, buyer) {
    if (await isInStock(redis)) await Promise.all([redis.decr('stock'), redis.sadd('orders', buyer)]);
    return 0;
  },
  async 'MULTI alone'(redis, buyer) {
    if (await isInStock(redis)) await commit(redis, buyer);
    return 0;
  },
  async 'WATCH with retry'(redis, buyer) {
    for (let retries = 0; ; retries++) {
      await redis.watch('stock');
      const outcome = (await isInStock(redis)) ? await commit(redis, buyer) : await redis.unwatch();
      if (outcome !== null) return retries;
    }
  },
  async Lua(redis, buyer) {
    await redis.eval(BUY_SCRIPT, 2, 'stock', 'orders', buyer);
    return 0;
  },
};

async function sell(clients: Redis[], buy: Buy): Promise<Record<string, number>> {
  await clients[0].multi().flushall().set('stock', STOCK).exec();
  let served = 0;
  let retries = 0;
  const serve = async (redis: Redis): Promise<void> => {
    while (served < BUYERS) {
      const tries = await buy(redis, `buyer:${served++}`);
      retries += tries;
    }
  };
  const startMs = performance.now();
  // Buyers arrive one after another, not in step.
  await Promise.all(
    clients.map(async (redis, index) => {
      for (let delay = 0; delay < index % 3; delay++) await redis.ping();
      await serve(redis);
    }),
  );
  const ms = Math.round(performance.now() - startMs);
  const sold = await clients[0].scard('orders');
  return { sold, oversold: Math.max(0, sold - STOCK), retries, ms };
}

const db = await Atomis.open();
const { url } = await db.listen();
const clients = Array.from({ length: CONNECTIONS }, () => new Redis(url));
await Promise.all(clients.map((redis) => redis.ping()));

console.log(`${BUYERS} buyers on ${CONNECTIONS} connections, ${STOCK} items`);
const results: Record<string, Record<string, number>> = {};
for (const [name, buy] of Object.entries(WAYS)) results[name] = await sell(clients, buy);
console.table(results);

for (const redis of clients) redis.disconnect();
await db.close();
