// The longest wait of a request during a snapshot, and the time to load it, beside real Redis.
// Usage, after a build: tsx bench/snapshot.ts [keys] [runs]
import { copyFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { startAtomis, startRedis, tempDir } from '../test/helpers/processes.js';
import { RawClient } from '../test/helpers/raw-client.js';

const KEY_COUNT = Number(process.argv[2] ?? 1_000_000);
const RUNS = Number(process.argv[3] ?? 5);
const FILL_BATCH = 10_000;
const FILL = "for i = ARGV[1], ARGV[2] do redis.call('SET', 'key:' .. i, 'value:' .. i) end";
const SERVERS = { Redis: startRedis, Atomis: startAtomis };
const SNAPSHOTS = [
  { command: 'BGSAVE', args: [], done: 'rdb_bgsave_in_progress:0' },
  {
    command: 'BGREWRITEAOF',
    args: ['--appendonly', 'yes', '--appendfsync', 'always'],
    done: 'aof_rewrite_in_progress:0',
  },
];

type Start = typeof startRedis;

const median = (values: number[]): number => values.toSorted((left, right) => left - right)[values.length >> 1];

async function inNewFolder<Result>(use: (dir: string) => Promise<Result>): Promise<Result> {
  const dir = tempDir();
  return use(dir).finally(() => rmSync(dir, { recursive: true }));
}

async function withClient<Result>(
  start: Start,
  args: string[],
  dir: string,
  use: (client: RawClient) => Promise<Result>,
): Promise<Result> {
  const server = await start(['--auto-aof-rewrite-percentage', '0', ...args], { dir });
  return RawClient.connect(server.port)
    .then(use)
    .finally(() => server.stop());
}

async function fill(client: RawClient): Promise<void> {
  for (let first = 0; first < KEY_COUNT; first += FILL_BATCH) {
    await client.call('EVAL', FILL, 0, first, Math.min(first + FILL_BATCH, KEY_COUNT) - 1);
  }
}

/** One request is in flight at all times, from the command that starts the snapshot until it has ended. */
async function longestWaitMs(client: RawClient, command: string, done: string): Promise<number> {
  let longestMs = 0;
  const timed = async (...request: string[]): Promise<string> => {
    const startMs = performance.now();
    const reply = await client.call(...request);
    longestMs = Math.max(longestMs, performance.now() - startMs);
    if (reply instanceof Error) throw reply;
    return reply;
  };
  await timed(command);
  do await timed('SET', `key:${Math.floor(Math.random() * KEY_COUNT)}`, 'changed');
  while (!(await timed('INFO', 'persistence')).includes(done));
  return longestMs;
}

/** From starting the process until it answers with all of its keys. */
function startUpMs(start: Start, rdbPath: string | undefined): Promise<number> {
  return inNewFolder((dir) => {
    if (rdbPath !== undefined) copyFileSync(rdbPath, join(dir, 'dump.rdb'));
    const startMs = performance.now();
    return withClient(start, [], dir, async (client) => {
      if ((await client.call('DBSIZE')) !== (rdbPath === undefined ? 0 : KEY_COUNT))
        throw new Error('Keys are missing');
      return performance.now() - startMs;
    });
  });
}

async function repeat(measure: () => Promise<number>): Promise<number[]> {
  const results: number[] = [];
  while (results.length < RUNS) results.push(await measure());
  return results;
}

for (const { command, args, done } of SNAPSHOTS) {
  for (const [name, start] of Object.entries(SERVERS)) {
    const measure = (client: RawClient): Promise<number[]> =>
      fill(client).then(() => repeat(() => longestWaitMs(client, command, done)));
    const waitsMs = await inNewFolder((dir) => withClient(start, args, dir, measure));
    console.log(`${name}, ${command}: longest wait in each run ${waitsMs.map((ms) => ms.toFixed(1)).join(', ')} ms`);
  }
}

await inNewFolder(async (dir) => {
  await withClient(startRedis, [], dir, (client) => fill(client).then(() => client.call('SAVE')));
  const rdbPath = join(dir, 'dump.rdb');
  console.log(`Loading ${KEY_COUNT} keys from ${statSync(rdbPath).size} bytes that Redis saved (medians):`);
  for (const [name, start] of Object.entries(SERVERS)) {
    const emptyMs = median(await repeat(() => startUpMs(start, undefined)));
    const fullMs = median(await repeat(() => startUpMs(start, rdbPath)));
    console.log(`${name}: ${(fullMs - emptyMs).toFixed(0)} ms, after a start of ${emptyMs.toFixed(0)} ms`);
  }
});
