// A ticketing service whose buyers reserve a seat, confirm it and ask for a refund. The benchmark uses it too.
import assert from 'node:assert/strict';
import { Redis } from 'ioredis';

/** Runs `decide` under a watch until its commands commit. It gives no commands to back out. */
async function guarded(redis: Redis, keys: string[], decide: () => Promise<string[][] | undefined>): Promise<boolean> {
  for (;;) {
    await redis.watch(...keys);
    const commands = await decide();
    if (commands === undefined) return redis.unwatch().then(() => false);
    if ((await redis.multi(commands).exec()) !== null) return true;
  }
}

/** With `guardsRefund` off, a refund writes back a count that it did not watch. */
export const watchBuyer =
  (guardsRefund = true) =>
  (id: string) =>
  async (redis: Redis): Promise<string> => {
    const order = `order:${id}`;
    const isHeld = await guarded(redis, ['seats'], async () => {
      const seats = Number(await redis.get('seats'));
      return seats < 1
        ? undefined
        : [
            ['set', 'seats', `${seats - 1}`],
            ['set', order, 'held'],
          ];
    });
    if (!isHeld) return 'sold out';
    await guarded(redis, [order], async () =>
      (await redis.get(order)) === 'held'
        ? [
            ['set', order, 'paid'],
            ['incr', 'sold'],
          ]
        : undefined,
    );
    await guarded(redis, guardsRefund ? [order, 'seats'] : [order], async () => {
      const [state, seats] = await redis.mget(order, 'seats');
      return state === 'paid'
        ? [
            ['set', 'seats', `${Number(seats) + 1}`],
            ['del', order],
            ['decr', 'sold'],
          ]
        : undefined;
    });
    return 'refunded';
  };

const RESERVE = `if tonumber(redis.call('GET', KEYS[1])) < 1 then return 0 end
redis.call('DECR', KEYS[1]) redis.call('SET', KEYS[3], 'held') return 1`;
const CONFIRM = `if redis.call('GET', KEYS[3]) ~= 'held' then return 0 end
redis.call('SET', KEYS[3], 'paid') redis.call('INCR', KEYS[2]) return 1`;
const REFUND = `if redis.call('GET', KEYS[3]) ~= 'paid' then return 0 end
redis.call('DEL', KEYS[3]) redis.call('DECR', KEYS[2]) redis.call('INCR', KEYS[1]) return 1`;

export const luaBuyer =
  (id: string) =>
  async (redis: Redis): Promise<string> => {
    for (const script of [RESERVE, CONFIRM, REFUND]) {
      if ((await redis.eval(script, 3, 'seats', 'sold', `order:${id}`)) === 0) return 'sold out';
    }
    return 'refunded';
  };

export const ticketSale = (buyer: typeof luaBuyer, buyerCount: number, seats = 2) => ({
  connect: (url: string) => new Redis(url),
  setup: (redis: Redis) => redis.mset('seats', seats, 'sold', 0),
  actors: Object.fromEntries([...'ABCDEF'.slice(0, buyerCount)].map((id) => [id, buyer(id)])),
  check: async (redis: Redis) => assert.deepEqual(await redis.mget('seats', 'sold'), [`${seats}`, '0']),
  onProgress() {},
});
