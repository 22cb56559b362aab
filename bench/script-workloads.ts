/**
 * Scripts as applications write them. `redis-benchmark -r 10000` puts a 12-digit number in place of each
 * `__rand_int__`. However often a script runs, its data stays bounded and it returns no error.
 */
export interface ScriptWorkload {
  readonly name: string;
  /** The name of a file in bench/scripts/. */
  readonly file: string;
  /** Commands to run once, on an empty database. */
  readonly setup: string[][];
  readonly keys: string[];
  readonly args: string[];
}

const PLAYER_COUNT = 10_000;
const SAMPLE_COUNT = 64;

const scrambled = (index: number): string => `${(index * 7919) % 10_000}`;
const players = Array.from({ length: PLAYER_COUNT }, (_, index) => [
  scrambled(index),
  `player:${`${index}`.padStart(12, '0')}`,
]);

export const SCRIPT_WORKLOADS: readonly ScriptWorkload[] = [
  {
    name: 'token bucket',
    file: 'token-bucket.lua',
    setup: [],
    keys: ['bucket:__rand_int__'],
    args: ['100', '10', '1'],
  },
  {
    name: 'sliding window',
    file: 'sliding-window.lua',
    setup: [],
    keys: ['window:__rand_int__'],
    args: ['1000', '50', '__rand_int__'],
  },
  {
    name: 'lock',
    file: 'lock.lua',
    setup: [],
    keys: ['lock:__rand_int__', 'lock:fence'],
    args: ['worker-7f3a9c', '30000'],
  },
  {
    name: 'reliable queue',
    file: 'reliable-queue.lua',
    setup: [],
    keys: ['queue:waiting', 'queue:leases', 'queue:payloads', 'queue:id'],
    args: ['{"task":"resize","image":"__rand_int__"}', '30000', '64'],
  },
  {
    name: 'JSON cart',
    file: 'json-cart.lua',
    setup: [],
    keys: ['cart:__rand_int__'],
    args: ['{"sku":"sku-__rand_int__","title":"Steel water bottle","price":19.99,"quantity":2,"tags":["gift","sale"]}'],
  },
  {
    name: 'MessagePack session',
    file: 'msgpack-session.lua',
    setup: [],
    keys: ['session:__rand_int__'],
    args: ['/articles/__rand_int__', '1800'],
  },
  {
    name: 'access log',
    file: 'access-log.lua',
    setup: [],
    keys: ['routes'],
    args: [
      '203.0.113.42 - - [12/Mar/2024:10:15:32 +0000] "GET /Shop/users/__rand_int__/orders/77?q=red+shoes%2C+size%2042&page=2 HTTP/1.1" 200 5316',
    ],
  },
  {
    name: 'percentiles',
    file: 'percentiles.lua',
    setup: [['RPUSH', 'samples', ...Array.from({ length: SAMPLE_COUNT }, (_, index) => scrambled(index))]],
    keys: ['samples'],
    args: ['__rand_int__', `${SAMPLE_COUNT}`],
  },
  {
    name: 'add job',
    file: 'add-job.lua',
    setup: [['HSET', 'jobs:settings', 'maxWaiting', '1000', 'maxEvents', '100']],
    keys: ['jobs:settings', 'jobs:waiting', 'jobs:id', 'jobs:events'],
    args: ['jobs:job:', 'send-mail', '{"user":"__rand_int__"}', '{"priority":5,"attempts":3}'],
  },
  {
    name: 'leaderboard',
    file: 'leaderboard.lua',
    setup: [['ZADD', 'board', ...players.flat()]],
    keys: ['board'],
    args: ['player:__rand_int__', '25'],
  },
  {
    name: 'transfer',
    file: 'transfer.lua',
    setup: [],
    keys: ['account:__rand_int__', 'account:__rand_int__', 'ledger'],
    args: ['250', '1000000'],
  },
];
