import { Atomis, type Connection } from 'atomis';
import { Redis } from 'ioredis';
import { createClient } from 'redis';
import { awaited } from '../support/awaited.js';
import { compare, type Row, type Run } from '../support/compare.js';
import { type Options, withServers } from '../support/servers.js';
import { STOCK_SCRIPT, shaOf, stockOf, stockWorkload } from '../support/stock.js';
import { idOf } from '../support/traffic.js';
import { prepare } from '../support/workload.js';

type Purchase = (stock: string, buyers: string, buyer: string) => Promise<unknown>;

const SHA = shaOf(STOCK_SCRIPT);
const BUYERS = Array.from({ length: 8 }, (_, index) => `user:${idOf(index)}`);

const byIoredis =
  (redis: Redis): Purchase =>
  (stock, buyers, buyer) =>
    redis.evalsha(SHA, 2, stock, buyers, 1, buyer);

/** The stock script through each interface. The peers' side is always a client on loopback. */
export const clients = (options: Options): Promise<Row[]> =>
  withServers(options, [], async (servers) => {
    const { keyCount } = options;
    const db = await Atomis.open();
    const conn = db.connect();
    await conn.call('SCRIPT', 'LOAD', STOCK_SCRIPT);
    for (let index = 0; index < keyCount; index++) await conn.call(...(stockOf(idOf(index)) as [string]));
    for (const server of servers) await prepare(server, stockWorkload('EVALSHA', 1), options);
    const noPort = new Redis(db.ioredisOptions());
    const ioredis = servers.map(({ port }) => new Redis(port, '127.0.0.1'));
    const nodeRedis = await Promise.all(
      servers.map(({ port }) => createClient({ url: `redis://127.0.0.1:${port}` }).connect()),
    );
    const embedded: Purchase = (stock, buyers, buyer) => conn.call('EVALSHA', SHA, 2, stock, buyers, 1, buyer);
    const cases: Record<string, Purchase[]> = {
      'embedded / ioredis': ioredis.map(byIoredis).with(0, embedded),
      'ioredis, no port / on TCP': ioredis.with(0, noPort).map(byIoredis),
      ioredis: ioredis.map(byIoredis),
      'node-redis': nodeRedis.map(
        (redis) => (stock, buyers, buyer) => redis.evalSha(SHA, { keys: [stock, buyers], arguments: ['1', buyer] }),
      ),
    };
    const rows: Row[] = [];
    for (const callers of [1, 50]) {
      for (const [name, purchases] of Object.entries(cases)) {
        const sides = purchases.map((purchase, side) => {
          const buy = (index: number): Promise<unknown> => {
            const id = idOf(Math.floor(index / BUYERS.length));
            return purchase(`stock:${id}`, `buyers:${id}`, BUYERS[index % BUYERS.length]);
          };
          return { name: servers[side].name, run: awaited(callers, buy, keyCount * BUYERS.length) };
        });
        rows.push(...(await compare(options, `${name}, ${callers} at once`, sides)));
      }
    }
    for (const redis of [noPort, ...ioredis]) redis.disconnect();
    for (const redis of nodeRedis) redis.destroy();
    await db.close();
    return rows;
  });

async function undoOfOneMember(conn: Connection, size: number): Promise<Run> {
  await conn.call('EVAL', "for i = 1, ARGV[1] do redis.call('SADD', KEYS[1], 'm' .. i) end", 1, `set:${size}`, size);
  const undone = "#!lua flags=atomic\nredis.call('SADD', KEYS[1], 'new') return {err = 'UNDO it'}";
  return awaited(1, () => conn.call('EVAL', undone, 1, `set:${size}`).catch(() => {}));
}

export async function rollback(options: Options): Promise<Row[]> {
  const db = await Atomis.open();
  const sides = [
    { name: '500,000', run: await undoOfOneMember(db.connect(), 500_000) },
    { name: '5', run: await undoOfOneMember(db.connect(), 5) },
  ];
  return compare(options, 'undo SADD, 500,000 members / 5', sides).finally(() => db.close());
}
