import { setTimeout as sleep } from 'node:timers/promises';
import type { Row } from '../support/compare.js';
import { Pipeline, type Request } from '../support/pipeline.js';
import { type Options, residentMb, type Server, withServers } from '../support/servers.js';

const COUNT = 1_000_000;
const SETTLE_MS = 1000;

const DATA_SETS: Record<string, (index: number) => Request> = {
  keys: (index) => ['SET', `key:${index}`, `value:${index}`],
  hash: (index) => ['HSET', 'hash', `field:${index}`, `value:${index}`],
  set: (index) => ['SADD', 'set', `member:${index}`],
  'sorted set': (index) => ['ZADD', 'sorted', (index * 7919) % COUNT, `member:${index}`],
};

async function measure(server: Server, count: number, requestAt: (index: number) => Request): Promise<number[]> {
  const emptyMb = residentMb(server);
  const pipeline = await Pipeline.open(server);
  await pipeline.load(count, requestAt);
  pipeline.close();
  await sleep(SETTLE_MS);
  return [emptyMb, residentMb(server)];
}

/** Resident memory of a fresh process, a second after loading. No collection is asked for. */
export async function memory(options: Options): Promise<Row[]> {
  const count = COUNT * options.size;
  const describe = ([emptyMb, fullMb]: number[]): string =>
    `${fullMb.toFixed(0).padStart(4)} MB (${emptyMb.toFixed(0)} empty)`;
  for (const [name, requestAt] of Object.entries(DATA_SETS)) {
    if (!options.only.test(name)) continue;
    await withServers(options, [], async ([atomis, peer]) => {
      const ours = await measure(atomis, count, requestAt);
      const theirs = await measure(peer, count, requestAt);
      const ratio = (ours[1] / theirs[1]).toFixed(2);
      const label = `${name}, ${count.toLocaleString('en')}`.padEnd(24);
      console.log(`${label} Atomis ${describe(ours)}   peer ${describe(theirs)}   ${ratio}x the memory`);
    });
  }
  return [];
}
