// Keeps a player's statistics and their place on the board in step, with the rule written in TypeScript.
import { transact } from 'atomis/client';
import { Redis } from 'ioredis';
import { openServer } from './server.js';

const server = await openServer();
const redis = new Redis(server.url, { keyPrefix: server.keyPrefix });
// The hash tag keeps the board and its players in one slot of a cluster.
const BOARD = '{season}:board';

/** Players are ranked by their average score. */
async function recordGame(player: string, score: number): Promise<void> {
  const statistics = `{season}:player:${player}`;
  // The board is only written, so it needs no watch, and different players do not conflict.
  await transact(redis, [statistics], async (conn, multi) => {
    const before = await conn.hgetall(statistics);
    const games = Number(before.games ?? 0) + 1;
    const points = Number(before.points ?? 0) + score;
    multi.hset(statistics, { games, points }).zadd(BOARD, points / games, player);
  });
}

const scores = { ann: [90, 70, 80], bob: [100, 20], cy: [85, 85, 85, 85] };
await Promise.all(Object.entries(scores).flatMap(([player, games]) => games.map((score) => recordGame(player, score))));
console.log((await redis.zrevrange(BOARD, 0, -1, 'WITHSCORES')).join(' '));

await redis.quit();
await server.close();
