import { Atomis, type Connection } from 'atomis';
import { Redis } from 'ioredis';
import { createClient } from 'redis';
import { awaited } from '../support/awaited.js';
import { compare, type Row, type Run } from '../support/compare.js';
import { KEY_COUNT } from '../support/redis-benchmark.js';
import { type Options, withServers } from '../support/servers.js';
import { loadStock, numbered } from '../support/stock.js';

const stockKeys = Array.from({ length: KEY_COUNT }, (_, index) => numbered('stock', index));
const users = Array.from({ length: KEY_COUNT }, (_, index) => numbered('user', index));

/** The stock script through each interface. The peer's side is always a client on loopback. */
export const clients = (options: Options): Promise<Row[]> =>
  withServers(options, [], async (pair) => {
    const db = await Atomis.open();
    const conn = db.connect();
    const [sha] = await Promise.all([...pair, conn].map(loadStock));
    const noPort = new Redis(db.ioredisOptions());
    const ioredis = pair.map(({ port }) => new Redis(port, '127.0.0.1'));
    const nodeRedis = await Promise.all(
      pair.map(({ port }) => createClient({ url: `redis://127.0.0.1:${port}` }).connect()),
    );
    const embedded = (index: number) => conn.call('EVALSHA', sha, 2, stockKeys[index], 'buyers', 1, users[index]);
    const byIoredis = (redis: Redis) => (index: number) =>
      redis.evalsha(sha, 2, stockKeys[index], 'buyers', 1, users[index]);
    const byNodeRedis = (redis: (typeof nodeRedis)[0]) => (index: number) =>
      redis.evalSha(sha, { keys: [stockKeys[index], 'buyers'], arguments: ['1', users[index]] });
    const cases = {
      'embedded / ioredis': [embedded, byIoredis(ioredis[1])],
      'ioredis, no port / on TCP': [noPort, ioredis[1]].map(byIoredis),
      ioredis: ioredis.map(byIoredis),
      'node-redis': nodeRedis.map(byNodeRedis),
    };
    const rows: Row[] = [];
    for (const callers of [1, 50]) {
      for (const [name, calls] of Object.entries(cases)) {
        rows.push(
          ...(await compare(
            options,
            `${name}, ${callers} at once`,
            calls.map((call) => awaited(callers, call)),
          )),
        );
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
  const sides = [await undoOfOneMember(db.connect(), 500_000), await undoOfOneMember(db.connect(), 5)];
  return compare(options, 'undo SADD, 500,000 members / 5', sides).finally(() => db.close());
}
