import { SCRIPT_WORKLOADS, type ScriptWorkload } from '../script-workloads.js';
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

async function run(options: Options, command: 'EVAL' | 'EVALSHA'): Promise<Row[]> {
  const rows = await runWorkloads(
    options,
    SCRIPT_WORKLOADS.map((script) => workloadOf(script, command)),
  );
  printGeometricMean(`Scripts by ${command}`, rows);
  return rows;
}

export const scripts = (options: Options): Promise<Row[]> => run(options, 'EVALSHA');
export const scriptsByEval = (options: Options): Promise<Row[]> => run(options, 'EVAL');
