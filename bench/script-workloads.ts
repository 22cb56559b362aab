import type { Request } from './support/pipeline.js';
import { FEW, ID, OTHER_ID } from './support/traffic.js';
import type { Workload } from './support/workload.js';

/** A script as applications write them. However often it runs, its data stays bounded and it returns no error. */
export interface ScriptWorkload extends Pick<Workload, 'name' | 'setup' | 'fill'> {
  /** The name of a file in bench/scripts/. */
  readonly file: string;
  readonly keys: string[];
  readonly args: string[];
}

const SAMPLE_COUNT = 64;

const scrambled = (index: number): string => `${(index * 7919) % 10_000}`;
const player = (id: string): Request => ['ZADD', 'board', scrambled(Number(id)), `player:${id}`];

export const SCRIPT_WORKLOADS: readonly ScriptWorkload[] = [
  {
    name: 'token bucket',
    file: 'token-bucket.lua',
    keys: [`bucket:${ID}`],
    args: ['100', '10', '1'],
  },
  {
    name: 'sliding window',
    file: 'sliding-window.lua',
    keys: [`window:${ID}`],
    args: ['1000', '50', OTHER_ID],
  },
  {
    name: 'lock',
    file: 'lock.lua',
    keys: [`lock:${ID}`, 'lock:fence'],
    args: ['worker-7f3a9c', '30000'],
  },
  {
    name: 'reliable queue',
    file: 'reliable-queue.lua',
    keys: ['queue:waiting', 'queue:leases', 'queue:payloads', 'queue:id'],
    args: [`{"task":"resize","image":"${OTHER_ID}"}`, '30000', '64'],
  },
  {
    name: 'JSON cart',
    file: 'json-cart.lua',
    keys: [`cart:${ID}`],
    args: [`{"sku":"sku-${OTHER_ID}","title":"Steel water bottle","price":19.99,"quantity":2,"tags":["gift","sale"]}`],
  },
  {
    name: 'MessagePack session',
    file: 'msgpack-session.lua',
    keys: [`session:${ID}`],
    args: [`/articles/${OTHER_ID}`, '1800'],
  },
  {
    name: 'access log',
    file: 'access-log.lua',
    keys: ['routes'],
    args: [
      `203.0.113.42 - - [12/Mar/2024:10:15:32 +0000] "GET /Shop/users/${OTHER_ID}/orders/77?q=red+shoes%2C+size%2042&page=2 HTTP/1.1" 200 5316`,
    ],
  },
  {
    name: 'percentiles',
    file: 'percentiles.lua',
    setup: [['RPUSH', 'samples', ...Array.from({ length: SAMPLE_COUNT }, (_, index) => scrambled(index))]],
    keys: ['samples'],
    args: [OTHER_ID, `${SAMPLE_COUNT}`],
  },
  {
    name: 'add job',
    file: 'add-job.lua',
    setup: [['HSET', 'jobs:settings', 'maxWaiting', '1000', 'maxEvents', '100']],
    keys: ['jobs:settings', 'jobs:waiting', 'jobs:id', 'jobs:events'],
    args: ['jobs:job:', 'send-mail', `{"user":"${OTHER_ID}"}`, '{"priority":5,"attempts":3}'],
  },
  {
    name: 'leaderboard',
    file: 'leaderboard.lua',
    fill: [player],
    keys: ['board'],
    args: [`player:${ID}`, '25'],
  },
  {
    name: 'transfer',
    file: 'transfer.lua',
    keys: [`account:${ID}`, `account:${OTHER_ID}`, 'ledger'],
    args: ['250', '1000000'],
  },
];

/** Written after the tuning, to show what it is worth elsewhere. Never profile these. */
export const UNTUNED_WORKLOADS: readonly ScriptWorkload[] = [
  {
    name: 'seat hold',
    file: 'seat-hold.lua',
    keys: [`holds:${ID}`, `deadlines:${ID}`],
    args: [`buyer:${OTHER_ID}`, '2', `A${FEW}`, `B${FEW}`],
  },
  {
    name: 'coupon',
    file: 'coupon.lua',
    fill: [(id) => ['HSET', `coupon:${id}`, 'kind', 'percent', 'amount', 15, 'minimum', 1000, 'left', 1000]],
    keys: [`coupon:${ID}`, `redeemed:${ID}`],
    args: [`user:${FEW}`, '4999'],
  },
  { name: 'cell rate', file: 'cell-rate.lua', keys: [`rate:${ID}`], args: ['20', '10', '60', '1'] },
  { name: 'bid', file: 'bid.lua', keys: [`auction:${ID}`, `bids:${ID}`, 'all-bids'], args: [`user:${OTHER_ID}`, '50'] },
  {
    name: 'idempotent charge',
    file: 'idempotent-charge.lua',
    keys: [`request:${ID}:${FEW}`, `wallet:${ID}`],
    args: [
      '{"currency":"EUR","lines":[{"sku":"A-100","cents":1999,"count":2},{"sku":"B-7","cents":250,"count":1}]}',
      '2',
    ],
  },
];
