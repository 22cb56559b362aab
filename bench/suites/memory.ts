import { setTimeout as sleep } from 'node:timers/promises';
import type { Row } from '../support/compare.js';
import { Pipeline, type Request } from '../support/pipeline.js';
import { type Options, residentMb, type Server, withServers } from '../support/servers.js';

const COUNT = 1_000_000;
const WARM_UP_COUNT = 200_000;
const SETTLE_MS = 1000;
const SESSION = 'x'.repeat(200);

const DATA_SETS: Record<string, (index: number) => Request> = {
  'counters with an expiry': (index) => ['SET', `counter:${index}`, index % 50_000, 'EX', 3600],
  'sessions of 200 bytes': (index) => ['SET', `session:${index}`, SESSION, 'EX', 3600],
  'hashes of five fields': (index) => [
    'HSET',
    `user:${index}`,
    'name',
    `user${index}`,
    'city',
    'Oslo',
    'plan',
    'pro',
    'age',
    index % 90,
    'visits',
    index % 1000,
  ],
  'sorted sets of three': (index) => [
    'ZADD',
    `recent:${index}`,
    index,
    'item:1',
    index + 1,
    'item:22',
    index + 2,
    'item:333',
  ],
  'one hash': (index) => ['HSET', 'hash', `field:${index}`, `value:${index}`],
  'one set': (index) => ['SADD', 'set', `member:${index}`],
  'one sorted set': (index) => ['ZADD', 'sorted', (index * 7919) % COUNT, `member:${index}`],
  'one list': (index) => ['RPUSH', 'list', `element:${index}`],
  'one stream': (index) => ['XADD', 'stream', '*', 'kind', 'paid', 'order', `order:${index}`],
};

/** In megabytes: after traffic that stores nothing, with the data, and after a FLUSHALL. */
async function measure(server: Server, count: number, requestAt: (index: number) => Request): Promise<number[]> {
  const pipeline = await Pipeline.open(server);
  const sizesMb: number[] = [];
  for (const step of [
    () => pipeline.load(WARM_UP_COUNT, (index) => ['GET', `absent:${index}`]),
    () => pipeline.load(count, requestAt),
    () => server.call('FLUSHALL'),
  ]) {
    await step();
    await sleep(SETTLE_MS);
    sizesMb.push(residentMb(server));
  }
  pipeline.close();
  return sizesMb;
}

/** The resident memory that data adds to a fresh process, beside the leanest peer. No collection is asked for. */
export async function memory(options: Options): Promise<Row[]> {
  const count = COUNT * options.size;
  const addedMb = ([emptyMb, fullMb]: number[]): number => fullMb - emptyMb;
  const describe = (sizesMb: number[]): string =>
    `+${addedMb(sizesMb).toFixed(0).padStart(4)} MB (${sizesMb[0].toFixed(0)} before, ${sizesMb[2].toFixed(0)} flushed)`;
  for (const [name, requestAt] of Object.entries(DATA_SETS)) {
    if (!options.only.test(name)) continue;
    await withServers(options, [], async (servers) => {
      const sizes: [string, number[]][] = [];
      for (const server of servers) sizes.push([server.name, await measure(server, count, requestAt)]);
      const [[, ours], ...peers] = sizes;
      const [[peer, theirs]] = peers.sort(([, left], [, right]) => addedMb(left) - addedMb(right));
      const ratio = (addedMb(ours) / addedMb(theirs)).toFixed(2);
      console.log(`${name.padEnd(24)} Atomis ${describe(ours)}   ${peer} ${describe(theirs)}   ${ratio}x the memory`);
    });
  }
  return [];
}
