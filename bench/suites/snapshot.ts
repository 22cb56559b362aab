import { median, type Row } from '../support/compare.js';
import { Pipeline, type Request } from '../support/pipeline.js';
import { type Options, type Server, withServers } from '../support/servers.js';

const COUNT = 2_000_000;

const DATA_SETS: Record<string, (index: number) => Request> = {
  keys: (index) => ['SET', `key:${index}`, `value:${index}`],
  'one sorted set': (index) => ['ZADD', 'sorted', Math.random(), `member:${index}`],
  'one hash': (index) => ['HSET', 'hash', `field:${index}`, `value:${index}`],
  'one list': (index) => ['RPUSH', 'list', `element:${index}`],
  'one stream': (index) => ['XADD', 'stream', '*', 'order', `order:${index}`],
};

/** One request is in flight at all times, from BGSAVE until its end, and every other one writes to the data. */
async function longestWaitMs(server: Server, write: () => Request): Promise<number> {
  let longestMs = 0;
  const timed = async (...request: Request): Promise<unknown> => {
    const startMs = performance.now();
    const reply = await server.call(...request);
    longestMs = Math.max(longestMs, performance.now() - startMs);
    return reply;
  };
  await timed('BGSAVE');
  do await timed(...write());
  while (!String(await timed('INFO', 'persistence')).includes('rdb_bgsave_in_progress:0'));
  return longestMs;
}

/** The longest wait of a request during a snapshot, and the time that loading it takes. */
export async function snapshot(options: Options): Promise<Row[]> {
  const count = COUNT * options.size;
  for (const [name, requestAt] of Object.entries(DATA_SETS)) {
    if (!options.only.test(name)) continue;
    await withServers(options, ['--enable-debug-command', 'yes'], async (servers) => {
      for (const server of servers) {
        const pipeline = await Pipeline.open(server);
        await pipeline.load(count, requestAt);
        pipeline.close();
        const waitsMs: number[] = [];
        while (waitsMs.length < options.rounds) {
          waitsMs.push(await longestWaitMs(server, () => requestAt(Math.floor(Math.random() * count))));
        }
        const startMs = performance.now();
        await server.call('DEBUG', 'RELOAD', 'NOSAVE');
        console.log(
          `${name.padEnd(16)} ${server.name.padEnd(9)} longest wait ${median(waitsMs).toFixed(1)} ms ` +
            `(worst ${Math.max(...waitsMs).toFixed(1)}), loads in ${(performance.now() - startMs).toFixed(0)} ms`,
        );
      }
    });
  }
  return [];
}
