import { compare, type Row } from '../support/compare.js';
import { type Exchange, exchangeLoad } from '../support/load.js';
import { CONNECTIONS, KEY_COUNT } from '../support/redis-benchmark.js';
import { type Options, withServers } from '../support/servers.js';
import { loadStock, numbered } from '../support/stock.js';

const PIPELINE = 16;

function purchase(item: number, ...exec: string[]): string[][] {
  const index = item % KEY_COUNT;
  const writes = [
    ['DECRBY', numbered('stock', index), '1'],
    ['INCR', 'sold'],
    ['SADD', 'buyers', numbered('user', index)],
  ];
  return [['MULTI'], ...writes, ['EXEC', ...exec]];
}

/** OK, three QUEUED, and an array of three. */
const PURCHASE_LINES = 8;

const pipelined =
  (...exec: string[]) =>
  (connection: number, variant: number): Exchange[] => {
    const first = (variant * CONNECTIONS + connection) * PIPELINE;
    const requests = Array.from({ length: PIPELINE }, (_, offset) => purchase(first + offset, ...exec)).flat();
    return [{ requests, replyLines: PURCHASE_LINES * PIPELINE }];
  };

/** No two connections share an item, so every EXEC commits. */
function watchLoop(connection: number, variant: number): Exchange[] {
  const item = variant * CONNECTIONS + connection;
  const key = numbered('stock', item);
  return [
    { requests: [['WATCH', key]], replyLines: 1 },
    { requests: [['GET', key]], replyLines: 2 },
    { requests: purchase(item), replyLines: PURCHASE_LINES },
  ];
}

export const transactions = (options: Options): Promise<Row[]> =>
  withServers(options, [], async (pair) => {
    await Promise.all(pair.map(loadStock));
    const atomicAndPlain = [pipelined('ATOMIC'), pipelined()].map((plan) => exchangeLoad(pair[0], PIPELINE, plan));
    return [
      ...(await compare(
        options,
        'MULTI, three writes, EXEC, pipeline 16',
        pair.map((server) => exchangeLoad(server, PIPELINE, pipelined())),
      )),
      ...(await compare(
        options,
        'WATCH loop',
        pair.map((server) => exchangeLoad(server, 1, watchLoop)),
      )),
      ...(await compare(options, 'EXEC ATOMIC / EXEC, both on Atomis', atomicAndPlain)),
    ];
  });
