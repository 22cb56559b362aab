import type { Row } from '../support/compare.js';
import { encode, Pipeline, type Request } from '../support/pipeline.js';
import { type Options, withServers } from '../support/servers.js';
import { FAMILIES, type Family } from './scale-families.js';

const SHORTEST_RUN_MS = 8;
const RUNS = 4;
const WARM_UP_REQUESTS = 200_000;
/** A run this long is not repeated. */
const LONG_RUN_MS = 200;
const LARGEST_BATCH_BYTES = 16 * 1024 * 1024;
/** A row is marked when its ratio at some size is this many times worse than at the first. */
const MARKED_GROWTH = 5;

/** Microseconds for one round of `requests` at best, sent in batches that are long enough to time. */
async function timeUs(pipeline: Pipeline, requests: Request[]): Promise<number> {
  const round = encode(requests);
  for (let count = 1; ; count *= 4) {
    const batch = Buffer.alloc(round.length * count, round);
    const isLargest = batch.length >= LARGEST_BATCH_BYTES;
    let bestMs = await pipeline.send(batch);
    for (let run = 1; run < RUNS && bestMs < LONG_RUN_MS && (isLargest || bestMs >= SHORTEST_RUN_MS); run++) {
      bestMs = Math.min(bestMs, await pipeline.send(batch));
    }
    if (isLargest || bestMs >= SHORTEST_RUN_MS) return (bestMs * 1000) / count;
  }
}

const formatUs = (us: number): string => (us < 1000 ? `${us.toFixed(1)} µs` : `${(us / 1000).toFixed(1)} ms`);

async function measureFamily(options: Options, name: string, family: Family, sides: Pipeline[]): Promise<void> {
  const sizes = family.sizes.map((size) => Math.max(10, Math.round(size * options.size)));
  const timesByRow = new Map<string, number[][]>();
  for (const size of sizes) {
    for (const pipeline of sides) {
      await pipeline.send(encode([['FLUSHALL']]));
      await family.fill?.(pipeline, size);
    }
    for (const [row, requests] of Object.entries(family.rows(size))) {
      const times: number[] = [];
      for (const pipeline of sides) times.push(await timeUs(pipeline, requests));
      timesByRow.set(row, [...(timesByRow.get(row) ?? []), times]);
    }
  }
  console.log(`\n${name.padEnd(30)}${sizes.map((size) => size.toLocaleString('en').padStart(20)).join('')}`);
  for (const [row, times] of timesByRow) {
    const ratios = times.map(([ours, ...theirs]) => Math.min(...theirs) / ours);
    const ratioAt = (at: number): string => (sides.length > 1 ? `${ratios[at].toFixed(2).padStart(5)}x` : 'no peer');
    const cells = times.map(([ours], at) => `${formatUs(ours)} ${ratioAt(at)}`.padStart(20));
    const mark = Math.min(...ratios) * MARKED_GROWTH < ratios[0] ? '  <- falls behind with size' : '';
    console.log(`  ${row.padEnd(28)}${cells.join('')}${mark}`);
  }
}

/** Each cell is the time that Atomis takes, and its speed as a ratio to the fastest peer's. `--only` chooses families. */
export async function measureFamilies(options: Options, families: Record<string, Family>): Promise<Row[]> {
  await withServers(options, [], async (servers) => {
    const sides = await Promise.all(servers.map((server) => Pipeline.open(server)));
    for (const pipeline of sides) await pipeline.load(WARM_UP_REQUESTS, () => ['GET', 'missing']);
    for (const [name, family] of Object.entries(families)) {
      if (!options.only.test(name)) continue;
      const probes = await Promise.allSettled(servers.map((server) => server.call(...(family.probe ?? ['PING']))));
      const able = sides.filter((_, at) => at === 0 || probes[at].status === 'fulfilled');
      await measureFamily(options, name, family, able);
    }
    for (const pipeline of sides) pipeline.close();
  });
  return [];
}

export const scale = (options: Options): Promise<Row[]> => measureFamilies(options, FAMILIES);
