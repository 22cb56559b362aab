import type { Row } from '../support/compare.js';
import type { Options } from '../support/servers.js';
import { stockOf } from '../support/stock.js';
import { ID, OTHER_ID } from '../support/traffic.js';
import { runWorkloads } from '../support/workload.js';

const TRANSFER = [
  ['MULTI'],
  ['DECRBY', `balance:${ID}`, 25],
  ['INCRBY', `balance:${OTHER_ID}`, 25],
  ['HINCRBY', `account:${ID}`, 'transfers', 1],
  ['EXEC'],
];

export const transactions = (options: Options): Promise<Row[]> =>
  runWorkloads(options, [
    {
      name: 'MULTI transfer, pipeline 16',
      operation: [TRANSFER],
      fill: [(id) => ['SET', `balance:${id}`, 1e6], (id) => ['HSET', `account:${id}`, 'owner', id, 'transfers', 0]],
    },
    {
      name: 'WATCH loop',
      operation: [[['WATCH', `stock:${ID}`]], [['GET', `stock:${ID}`]], [['MULTI'], ['DECR', `stock:${ID}`], ['EXEC']]],
      pipeline: 1,
      fill: [stockOf],
    },
  ]);
