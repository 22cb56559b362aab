import { compare, type Row } from '../support/compare.js';
import { fullLoad, pacedLoad } from '../support/load.js';
import { type Options, withServers } from '../support/servers.js';
import { stockWorkload } from '../support/stock.js';
import { ID, OTHER_ID } from '../support/traffic.js';
import { loadOf, prepare, runWorkloads, type Workload } from '../support/workload.js';

export const stock = (options: Options): Promise<Row[]> =>
  runWorkloads(options, [
    stockWorkload('EVALSHA', 16),
    stockWorkload('FCALL', 16),
    stockWorkload('EVALSHA', 64),
    stockWorkload('EVALSHA', 1),
  ]);

export async function durable(options: Options): Promise<Row[]> {
  const rows: Row[] = [];
  for (const policy of ['everysec', 'always']) {
    const workloads = [16, 1].map((pipeline) => stockWorkload('EVALSHA', pipeline, `stock, appendfsync ${policy}`));
    rows.push(...(await runWorkloads(options, workloads, ['--appendonly', 'yes', '--appendfsync', policy])));
  }
  return rows;
}

const GROWING: Workload = {
  name: 'new hashes',
  operation: [[['HSET', `order:${ID}:${OTHER_ID}`, 'item', ID, 'buyer', OTHER_ID, 'state', 'paid']]],
  grows: true,
};

/** Finds the fastest peer's peak at pipeline 16, and holds every server to that rate. Read the p99s, not the ratio. */
export const latency = (options: Options): Promise<Row[]> =>
  withServers(options, [], async (servers) => {
    const rows: Row[] = [];
    for (const workload of [stockWorkload('EVALSHA', 16), GROWING]) {
      const load = loadOf(workload, options);
      let peak = 0;
      for (const server of servers) {
        await prepare(server, workload, options);
        const { perSecond } = await fullLoad(server, load)(500_000);
        if (server !== servers[0]) peak = Math.max(peak, perSecond);
      }
      const sides = servers.map((server) => ({ name: server.name, run: pacedLoad(server, load, peak) }));
      rows.push(...(await compare(options, `${workload.name}, at the peer's peak`, sides, { byLatency: true })));
    }
    return rows;
  });
