import { SCRIPT_WORKLOADS, type ScriptWorkload, UNTUNED_WORKLOADS } from '../script-workloads.js';
import { printGeometricMean, type Row } from '../support/compare.js';
import type { Options } from '../support/servers.js';
import { readScript, shaOf } from '../support/stock.js';
import { runWorkloads, type Workload } from '../support/workload.js';

function workloadOf({ name, file, setup = [], fill, keys, args }: ScriptWorkload, command: string): Workload {
  const source = readScript(file);
  return {
    name: `${name}, ${command}`,
    operation: [[[command, command === 'EVAL' ? source : shaOf(source), keys.length, ...keys, ...args]]],
    setup: [['SCRIPT', 'LOAD', source], ...setup],
    fill,
  };
}

async function run(options: Options, scripts: readonly ScriptWorkload[], command: 'EVAL' | 'EVALSHA'): Promise<Row[]> {
  const rows = await runWorkloads(
    options,
    scripts.map((script) => workloadOf(script, command)),
  );
  printGeometricMean(`Scripts by ${command}`, rows);
  return rows;
}

export const scripts = (options: Options): Promise<Row[]> => run(options, SCRIPT_WORKLOADS, 'EVALSHA');
export const scriptsByEval = (options: Options): Promise<Row[]> => run(options, SCRIPT_WORKLOADS, 'EVAL');
export const untuned = (options: Options): Promise<Row[]> => run(options, UNTUNED_WORKLOADS, 'EVALSHA');
