import { compare, type Row } from '../support/compare.js';
import { redisBenchmark } from '../support/redis-benchmark.js';
import { type Options, withServers } from '../support/servers.js';
import { loadStock, STOCK_ARGS } from '../support/stock.js';

type Case = readonly [command: 'EVALSHA' | 'FCALL', pipeline: number];

function run(options: Options, title: string, flags: string[], cases: Case[]): Promise<Row[]> {
  return withServers(options, flags, async (pair) => {
    const [sha] = await Promise.all(pair.map(loadStock));
    const rows: Row[] = [];
    for (const [command, pipeline] of cases) {
      const request = [command, command === 'FCALL' ? 'buy' : sha, ...STOCK_ARGS];
      const sides = pair.map((server) => redisBenchmark(server, pipeline, request));
      rows.push(...(await compare(options, `${title}, ${command}, pipeline ${pipeline}`, sides)));
    }
    return rows;
  });
}

export const stock = (options: Options): Promise<Row[]> =>
  run(
    options,
    'stock',
    [],
    [
      ['EVALSHA', 1],
      ['EVALSHA', 16],
      ['EVALSHA', 64],
      ['FCALL', 16],
      ['FCALL', 64],
    ],
  );

export const durable = (options: Options): Promise<Row[]> =>
  run(
    options,
    'durable stock',
    ['--appendonly', 'yes', '--appendfsync', 'always'],
    [
      ['EVALSHA', 1],
      ['EVALSHA', 16],
    ],
  );
