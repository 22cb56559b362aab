// A flash-sale HTTP service. 150 buyers rush for 50 items, and each of them sends the request twice.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { deductStock, RequestReusedError, stockKeys } from 'atomis/client';
import { Redis } from 'ioredis';
import { openServer } from './server.js';

const HTTP_STATUS = {
  deducted: 201,
  'insufficient-stock': 410,
  'limit-reached': 403,
  'unknown-item': 404,
  overflow: 409,
};

const server = await openServer();
const redis = new Redis(server.url, { keyPrefix: server.keyPrefix });

/** POST /items/<item>/buyers/<buyer>, with an Idempotency-Key header. */
async function purchase(request: IncomingMessage): Promise<[status: number, body: object]> {
  const [, item, buyer] = /^\/items\/([\w-]+)\/buyers\/([\w-]+)$/.exec(request.url ?? '') ?? [];
  if (request.method !== 'POST' || !item) return [404, { error: 'Use POST /items/<item>/buyers/<buyer>' }];
  const requestId = request.headers['idempotency-key'];
  if (!requestId) return [400, { error: 'The Idempotency-Key header is missing' }];
  try {
    const outcome = await deductStock(redis, { item, buyer, amount: 1, limitPerBuyer: 1, requestId: `${requestId}` });
    const remaining = outcome.status === 'unknown-item' ? undefined : String(outcome.remaining);
    return [HTTP_STATUS[outcome.status], { status: outcome.status, remaining }];
  } catch (error) {
    if (error instanceof RequestReusedError) return [422, { error: error.message }];
    console.error(error);
    return [503, { error: 'Try again with the same Idempotency-Key' }];
  }
}

const service = createServer(async (request, response) => {
  const [status, body] = await purchase(request);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}).listen(0, '127.0.0.1');
await once(service, 'listening');

async function buy(buyer: string, requestId: string): Promise<number> {
  const url = `http://127.0.0.1:${(service.address() as AddressInfo).port}/items/sneakers/buyers/${buyer}`;
  const response = await fetch(url, { method: 'POST', headers: { 'idempotency-key': requestId } });
  await response.json();
  return response.status;
}

const keys = stockKeys('sneakers');
await redis.set(keys.stock, 50);
const buyers = Array.from({ length: 150 }, (_, index) => `buyer-${index}`);
const rush = (): Promise<number[]> => Promise.all(buyers.map((buyer) => buy(buyer, `order-of-${buyer}`)));
const answers = await rush();

assert.deepEqual(await rush(), answers);
assert.equal(answers.filter((status) => status === 201).length, 50);
assert.equal(await buy(buyers[answers.indexOf(201)], 'a-second-pair'), 403);
const [left, sold] = await redis.mget(keys.stock, keys.sold);
console.log(`Sold ${sold} to ${await redis.hlen(keys.buyers)} buyers, ${left} left`);

service.close();
service.closeAllConnections();
await redis.quit();
await server.close();
