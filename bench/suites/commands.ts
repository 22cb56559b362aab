import { printGeometricMean, type Row } from '../support/compare.js';
import type { Request } from '../support/pipeline.js';
import type { Options } from '../support/servers.js';
import { FEW, ID, OTHER_ID } from '../support/traffic.js';
import { runWorkloads, type Workload } from '../support/workload.js';

const SESSION = 'x'.repeat(200);
const tenOf = <Item>(make: (index: number) => Item): Item[] => Array.from({ length: 10 }, (_, index) => make(index));

const counter = (id: string): Request => ['SET', `key:${id}`, 100];
const session = (id: string): Request => ['SET', `key:${id}`, SESSION, 'EX', 3600];
const user = (id: string): Request => [
  'HSET',
  `user:${id}`,
  'name',
  'Ann',
  'city',
  'Oslo',
  'plan',
  'pro',
  'age',
  41,
  'visits',
  7,
];
const tags = (id: string): Request => ['SADD', `tags:${id}`, 'tag:0000001', 'tag:0000003', 'tag:0000005'];
const player = (id: string): Request => ['ZADD', 'board', (Number(id) * 7919) % 100_003, `player:${id}`];
const job = (id: string): Request => ['RPUSH', 'queue', `job:${id}`];

/** A name, what the keyspace is filled with, and the requests of one operation. A pair keeps its data steady. */
const COMMANDS: [string, ((id: string) => Request) | undefined, ...Request[]][] = [
  ['PING', undefined, ['PING']],
  ['GET', counter, ['GET', `key:${ID}`]],
  ['GET of 200 bytes with an expiry', session, ['GET', `key:${ID}`]],
  ['SET', counter, ['SET', `key:${ID}`, OTHER_ID]],
  ['SET of 200 bytes with EX', session, session(ID)],
  ['SET NX PX, and DEL', counter, ['SET', `lock:${ID}`, 'worker-7f3a9c', 'NX', 'PX', 30_000], ['DEL', `lock:${ID}`]],
  ['INCR', counter, ['INCR', `key:${ID}`]],
  ['EXPIRE', session, ['EXPIRE', `key:${ID}`, 7200]],
  ['MSET of 10', undefined, ['MSET', ...tenOf((index) => [`key:${index}:${ID}`, 'xxx']).flat()]],
  ['MGET of 2', counter, ['MGET', `key:${ID}`, `key:${OTHER_ID}`]],
  ['HSET', user, ['HSET', `user:${ID}`, 'city', OTHER_ID]],
  ['HGET', user, ['HGET', `user:${ID}`, 'plan']],
  ['HINCRBY', user, ['HINCRBY', `user:${ID}`, 'visits', 1]],
  ['HGETALL of 5', user, ['HGETALL', `user:${ID}`]],
  ['SADD and SPOP', tags, ['SADD', `tags:${ID}`, `tag:${OTHER_ID}`], ['SPOP', `tags:${ID}`]],
  ['SISMEMBER', tags, ['SISMEMBER', `tags:${ID}`, `tag:${FEW}`]],
  ['LPUSH and RPOP', job, ['LPUSH', 'queue', `job:${ID}`], ['RPOP', 'queue']],
  ['LRANGE of 100', job, ['LRANGE', 'queue', 0, 99]],
  ['ZADD to small sets', undefined, ['ZADD', `recent:${ID}`, OTHER_ID, `item:${FEW}`]],
  ['ZADD to one large set', player, ['ZADD', 'board', OTHER_ID, `player:${ID}`]],
  ['ZRANGE of 10 with scores', player, ['ZRANGE', 'board', ID, '+inf', 'BYSCORE', 'LIMIT', 0, 10, 'WITHSCORES']],
  ['XADD with MAXLEN', undefined, ['XADD', 'events', 'MAXLEN', '~', 10_000, '*', 'kind', 'paid', 'order', ID]],
];

async function run(options: Options, pipeline: number): Promise<Row[]> {
  const workloads = COMMANDS.map(
    ([name, fill, ...requests]): Workload => ({
      name: `${name}, pipeline ${pipeline}`,
      operation: pipeline === 1 ? requests.map((request) => [request]) : [requests],
      pipeline,
      fill: fill && [fill],
    }),
  );
  const rows = await runWorkloads(options, workloads);
  printGeometricMean(`Commands at pipeline ${pipeline}`, rows);
  return rows;
}

export const commands = (options: Options): Promise<Row[]> => run(options, 16);
export const unpipelined = (options: Options): Promise<Row[]> => run(options, 1);
