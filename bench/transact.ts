// Compares transact with a hand-written WATCH loop on real Redis. Usage: tsx bench/transact.ts [runs] [ms per run]
import { Redis } from 'ioredis';
import { createClient } from 'redis';
import { type Client, transact } from '../src/client/index.js';
import { startRedis } from '../test/helpers/processes.js';

const RUNS = Number(process.argv[2] ?? 7);
const RUN_MS = Number(process.argv[3] ?? 1000);
const HOT_CALLERS = 50;
const KEY = 'counter';

interface Multi {
  set(key: string, value: string): Multi;
  exec(): Promise<unknown>;
}

/** What the two clients have in common. */
interface Connection extends Client {
  watch(key: string): Promise<unknown>;
  get(key: string): Promise<string | null>;
  del(key: string): Promise<unknown>;
  multi(): Multi;
  quit(): Promise<unknown>;
}

type Increment = () => Promise<unknown>;

const CLIENTS: Record<string, (url: string) => Promise<Connection>> = {
  ioredis: async (url) => new Redis(url),
  'node-redis': (url) => createClient({ url }).connect(),
};

/** The loop from the clients' manuals. It is only right on a connection of its own. */
async function incrementByHand(conn: Connection): Promise<void> {
  for (;;) {
    await conn.watch(KEY);
    const next = String(Number(await conn.get(KEY)) + 1);
    try {
      if (await conn.multi().set(KEY, next).exec()) return;
    } catch (error) {
      // ioredis answers a conflict with null, and node-redis with this error.
      if ((error as Error).constructor.name !== 'WatchError') throw error;
    }
  }
}

function incrementWithTransact(client: Connection): Promise<unknown> {
  return transact(client, [KEY], async (conn, multi) => {
    multi.set(KEY, String(Number(await conn.get(KEY)) + 1));
  });
}

async function commitsPerSecond(admin: Connection, callers: Increment[]): Promise<number> {
  await admin.del(KEY);
  let commits = 0;
  const startMs = performance.now();
  await Promise.all(
    callers.map(async (increment) => {
      for (; performance.now() - startMs < RUN_MS; commits++) await increment();
    }),
  );
  const seconds = (performance.now() - startMs) / 1000;
  if (Number(await admin.get(KEY)) !== commits) throw new Error('An update was lost');
  return commits / seconds;
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Gives the median rates by hand and with transact. The two alternate, after one run each to warm up. */
async function compare(shared: Connection, own: Connection[]): Promise<number[]> {
  const sides = [own.map((conn) => () => incrementByHand(conn)), own.map(() => () => incrementWithTransact(shared))];
  const rates: number[][] = [[], []];
  for (let run = 0; run <= RUNS; run++) {
    for (const side of run % 2 === 0 ? [0, 1] : [1, 0]) rates[side].push(await commitsPerSecond(shared, sides[side]));
  }
  return rates.map((values) => median(values.slice(1)));
}

const redis = await startRedis();
try {
  console.log(`Commits a second: medians of ${RUNS} alternating runs of ${RUN_MS} ms\n`);
  console.log('| Client | Callers on one key | By hand | transact | Ratio | Target |\n|---|---|---|---|---|---|');
  for (const [name, connect] of Object.entries(CLIENTS)) {
    const [shared, ...own] = await Promise.all(Array.from({ length: HOT_CALLERS + 1 }, () => connect(redis.url)));
    for (const callers of [1, HOT_CALLERS]) {
      const [byHand, library] = await compare(shared, own.slice(0, callers));
      const verdict =
        callers === 1
          ? `${(byHand / library).toFixed(2)}x the time | at most 1.10x`
          : `${(library / byHand).toFixed(1)}x the commits | at least 2x`;
      console.log(`| ${name} | ${callers} | ${Math.round(byHand)} | ${Math.round(library)} | ${verdict} |`);
    }
    await Promise.all([shared, ...own].map((conn) => conn.quit()));
  }
} finally {
  await redis.stop();
}
