import { setTimeout as sleep } from 'node:timers/promises';
import type { Row } from '../support/compare.js';
import { Pipeline } from '../support/pipeline.js';
import { type Options, residentMb, type Server, withServers } from '../support/servers.js';

const KEY_COUNT = 10_000_000;
const TARGET_MS = 100;
const PROBE_INTERVAL_MS = 2;
const KEYS_PER_CALL = 20;

/** Each call returns little, so that this process is free to hear the probe's replies. */
const SCAN_STEP = "local page = redis.call('SCAN', ARGV[1], 'COUNT', 1000) return { page[1], #page[2] }";
/** A key lives for up to 5 seconds more. */
const EXPIRE_SOME = `for i = tonumber(ARGV[1]), ARGV[1] + ${KEYS_PER_CALL - 1} do
  redis.call('PEXPIRE', 'key:' .. i, 1 + i % 5000)
end`;

const PHASES: Record<string, (server: Server, pipeline: Pipeline, count: number) => Promise<void>> = {
  load: (_server, pipeline, count) => pipeline.load(count, (index) => ['SET', `key:${index}`, `value:${index}`]),
  async scan(server, _pipeline, count) {
    let cursor = '0';
    let seen = 0;
    do {
      const [next, found] = (await server.call('EVAL', SCAN_STEP, 0, cursor)) as [string, number];
      cursor = next;
      seen += found;
    } while (cursor !== '0');
    if (seen < count) throw new Error(`SCAN gave ${seen} of ${count} keys`);
  },
  async expire(server, pipeline, count) {
    const sha = (await server.call('SCRIPT', 'LOAD', EXPIRE_SOME)) as string;
    await pipeline.load(count / KEYS_PER_CALL, (index) => ['EVALSHA', sha, 0, index * KEYS_PER_CALL], 50);
    while ((await server.call('DBSIZE')) !== 0) await sleep(100);
  },
};

/** How long each PING waited while `work` ran. */
async function waitsDuring(server: Server, work: Promise<void>): Promise<number[]> {
  const probe = await Pipeline.open(server);
  const waitsMs: number[] = [];
  let isOver = false;
  const probing = (async () => {
    for (; !isOver; await sleep(PROBE_INTERVAL_MS)) waitsMs.push(await probe.send(Buffer.from('PING\r\n')));
  })();
  await work;
  isOver = true;
  await probing;
  probe.close();
  return waitsMs;
}

/** The longest wait of one connection, while another loads, scans and expires many keys. */
export async function stalls(options: Options): Promise<Row[]> {
  const count = KEY_COUNT * options.size;
  await withServers(options, [], async (servers) => {
    for (const server of servers) {
      if (!options.only.test(server.name)) continue;
      const pipeline = await Pipeline.open(server);
      for (const [phase, run] of Object.entries(PHASES)) {
        const startMs = performance.now();
        const waitsMs = await waitsDuring(server, run(server, pipeline, count));
        const longestMs = waitsMs.reduce((longest, waitMs) => Math.max(longest, waitMs), 0);
        console.log(
          `${server.name.padEnd(8)} ${phase.padEnd(6)} ${count.toLocaleString('en')} keys in ` +
            `${((performance.now() - startMs) / 1000).toFixed(1)} s: longest wait ${longestMs.toFixed(1)} ms, ` +
            `${waitsMs.filter((waitMs) => waitMs > TARGET_MS).length} of ${waitsMs.length} over ${TARGET_MS} ms; ` +
            `${residentMb(server).toFixed(0)} MB`,
        );
      }
      pipeline.close();
    }
  });
  return [];
}
