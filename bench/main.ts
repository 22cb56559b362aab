import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { launcherOf } from '../test/helpers/processes.js';
import { bullmq } from './suites/bullmq.js';
import { clients, rollback } from './suites/clients.js';
import { commands, unpipelined } from './suites/commands.js';
import { fields } from './suites/fields.js';
import { lua } from './suites/lua.js';
import { memory } from './suites/memory.js';
import { scale } from './suites/scale.js';
import { scripts, scriptsByEval, untuned } from './suites/scripts.js';
import { snapshot } from './suites/snapshot.js';
import { soak } from './suites/soak.js';
import { stalls } from './suites/stalls.js';
import { startup } from './suites/startup.js';
import { durable, latency, stock } from './suites/stock.js';
import { transactions } from './suites/transactions.js';
import { chartOf } from './support/chart.js';
import type { Row } from './support/compare.js';
import { LOAD_CORE, type Options } from './support/servers.js';

const SUITES: Record<string, (options: Options) => Promise<Row[]>> = {
  stock,
  latency,
  durable,
  scripts,
  untuned,
  eval: scriptsByEval,
  bullmq,
  lua,
  commands,
  unpipelined,
  memory,
  scale,
  fields,
  snapshot,
  stalls,
  soak,
  transactions,
  rollback,
  clients,
  startup,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    peers: { type: 'string', default: 'redis8.0,valkey8,valkey9' },
    keys: { type: 'string', default: '100000' },
    rounds: { type: 'string', default: '3' },
    seconds: { type: 'string', default: '1' },
    size: { type: 'string', default: '1' },
    chart: { type: 'string' },
    only: { type: 'string', default: '' },
  },
});
const options: Options = {
  peers: values.peers.split(',').filter(Boolean),
  keyCount: Number(values.keys),
  rounds: Number(values.rounds),
  seconds: Number(values.seconds),
  size: Number(values.size),
  only: new RegExp(values.only, 'i'),
};
const names = positionals.length > 0 ? positionals : ['stock'];
const unknown = names.find((name) => !Object.hasOwn(SUITES, name));
if (unknown) throw new Error(`There is no suite '${unknown}'. Choose from: ${Object.keys(SUITES).join(', ')}`);

// Some suites make their load in this process.
execFileSync('taskset', ['-a', '-p', ...LOAD_CORE.slice(1), String(process.pid)]);
const versions = options.peers.map((name) => execFileSync(launcherOf(name), ['--version'], { encoding: 'utf8' }));
console.log(`Node ${process.version}; ${versions.map((text) => text.replace(/ server v=(\S+).*/s, ' $1')).join('; ')}`);
const rows: Row[] = [];
for (const name of names) rows.push(...(await SUITES[name](options)));
if (values.chart !== undefined) writeFileSync(values.chart, chartOf(rows));
