import { compare, type Row } from '../support/compare.js';
import { exchangeLoad } from '../support/load.js';
import { KEY_COUNT, redisBenchmark } from '../support/redis-benchmark.js';
import { type Options, withServers } from '../support/servers.js';
import { loadStock, numbered, STOCK_ARGS } from '../support/stock.js';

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

/** Finds the peer's peak at pipeline 16, and holds both servers to that rate. Read the p99s, not the ratio. */
export const latency = (options: Options): Promise<Row[]> =>
  withServers(options, [], async (pair) => {
    const [sha] = await Promise.all(pair.map(loadStock));
    const purchase = (): string[] => {
      const item = Math.floor(Math.random() * KEY_COUNT);
      return ['EVALSHA', sha, '2', numbered('stock', item), 'buyers', '1', numbered('user', item)];
    };
    const plan = () => [{ requests: Array.from({ length: 16 }, purchase), replyLines: 16 }];
    const { perSecond } = await exchangeLoad(pair[1], 16, plan)(500_000);
    const sides = pair.map((server) => exchangeLoad(server, 16, plan, perSecond));
    return compare(options, "stock at the peer's peak rate", sides);
  });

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
