import { SCRIPT_WORKLOADS } from '../script-workloads.js';
import { compare, printGeometricMean, type Row } from '../support/compare.js';
import { redisBenchmark } from '../support/redis-benchmark.js';
import { type Options, withServers } from '../support/servers.js';
import { readScript } from '../support/stock.js';

const PIPELINE = 16;

async function run(options: Options, command: 'EVAL' | 'EVALSHA'): Promise<Row[]> {
  const rows: Row[] = [];
  // One pair of servers runs them all, as a real one would, so no script has V8's type feedback to itself.
  await withServers(options, [], async (pair) => {
    for (const { name, file, setup, keys, args } of SCRIPT_WORKLOADS) {
      const source = readScript(file);
      let sha = '';
      for (const server of pair) {
        for (const request of [['FLUSHALL'], ...setup]) await server.call(...request);
        sha = (await server.call('SCRIPT', 'LOAD', source)) as string;
      }
      const request = [command, command === 'EVAL' ? source : sha, String(keys.length), ...keys, ...args];
      const sides = pair.map((server) => redisBenchmark(server, PIPELINE, request));
      rows.push(...(await compare(options, `${name}, ${command}`, sides)));
    }
  });
  printGeometricMean(`Scripts by ${command}`, rows);
  return rows;
}

export const scripts = (options: Options): Promise<Row[]> => run(options, 'EVALSHA');
export const scriptsByEval = (options: Options): Promise<Row[]> => run(options, 'EVAL');
