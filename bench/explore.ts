// How many schedules a second the explorer runs on two buyers, with real clients. Each search is timed whole.
// Then how long it takes to finish two larger cases.
import assert from 'node:assert/strict';
import { Redis } from 'ioredis';
import { createClient } from 'redis';
import { explore } from '../src/testing/index.js';
import { luaBuyer, ticketSale, watchBuyer } from '../test/testing/ticketing.js';
import { median } from './support/compare.js';

interface Shop {
  get(key: string): Promise<unknown>;
  set(key: string, value: string): Promise<unknown>;
  decr(key: string): Promise<unknown>;
  watch(key: string): Promise<unknown>;
  unwatch(): Promise<unknown>;
  multi(): { decr(key: string): { exec(): Promise<unknown> } };
}

const ROUNDS = 5;
const SAMPLES = 1000;

const CLIENTS: Record<string, (url: string) => Shop | Promise<Shop>> = {
  ioredis: (url) => new Redis(url),
  'node-redis': (url) => createClient({ url }).connect(),
};

const inStock = async (shop: Shop): Promise<boolean> => Number(await shop.get('stock')) > 0;

function conflictAsNull(error: Error): null {
  if (error.constructor.name !== 'WatchError') throw error;
  return null;
}

const BUYERS: Record<string, (shop: Shop) => Promise<unknown>> = {
  'GET then DECR': async (shop) => (await inStock(shop)) && shop.decr('stock'),
  async 'WATCH with MULTI'(shop) {
    do {
      await shop.watch('stock');
      if (!(await inStock(shop))) return shop.unwatch();
    } while ((await shop.multi().decr('stock').exec().catch(conflictAsNull)) === null);
    return true;
  },
};

for (const [clientName, connect] of Object.entries(CLIENTS)) {
  for (const [buyerName, buy] of Object.entries(BUYERS)) {
    const rates: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const startMs = performance.now();
      // Two buyers have only a few orders, so it samples; and the check lets both buy, so it runs to the end.
      const { ok, schedules } = await explore({
        connect,
        setup: (shop) => shop.set('stock', '1'),
        actors: { A: buy, B: buy },
        check: async (shop) => assert.ok(Number(await shop.get('stock')) <= 0),
        maxSchedules: 1,
        samples: SAMPLES,
        onProgress() {},
      });
      assert.ok(ok);
      rates.push(schedules / ((performance.now() - startMs) / 1000));
    }
    console.log(`${`${clientName}, ${buyerName}`.padEnd(32)} ${Math.round(median(rates))} schedules/s`);
  }
}

const SALES = {
  'three WATCH buyers': ticketSale(watchBuyer(), 3),
  'five Lua buyers': ticketSale(luaBuyer, 5),
};

for (const [name, sale] of Object.entries(SALES)) {
  const startMs = performance.now();
  const { exhaustive, schedules } = await explore(sale);
  assert.ok(exhaustive);
  const seconds = (performance.now() - startMs) / 1000;
  console.log(`${`${name}, to the end`.padEnd(32)} ${schedules} schedules in ${seconds.toFixed(1)} s`);
}
