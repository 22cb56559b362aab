// A ticket service as most are written: one Redis client for all requests. It knows nothing of Atomis.
import express, { type Express } from 'express';
import type { Redis } from 'ioredis';

type Hold = (redis: Redis, seat: string, buyer: string) => Promise<boolean>;

/** Wrong: a watch belongs to the connection, so one request's EXEC ends the watch of every other. */
export const holdWithWatch: Hold = async (redis, seat, buyer) => {
  for (;;) {
    await redis.watch(seat);
    if (await redis.exists(seat)) {
      await redis.unwatch();
      return false;
    }
    if (await redis.multi().set(seat, buyer, 'EX', 600).exec()) return true;
  }
};

export const holdWithSet: Hold = async (redis, seat, buyer) => (await redis.set(seat, buyer, 'EX', 600, 'NX')) !== null;

export function createApp(redis: Redis, hold: Hold): Express {
  return express().post('/seats/:seat/hold', express.json(), async (request, response) => {
    const isHeld = await hold(redis, `seat:${request.params.seat}`, request.body.buyer);
    response.sendStatus(isHeld ? 201 : 409);
  });
}
