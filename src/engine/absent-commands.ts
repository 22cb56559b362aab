import type { Since } from '../config/releases.js';
import type { Compat } from './compat.js';

/** Commands that Redis or Valkey has and Atomis does not. An interop test compares this with real servers. */
const ABSENT: readonly (readonly [since: Since, what: string, names: string])[] = [
  ['redis-7.0', 'this command', 'failover'],
  ['redis-7.0', 'this command', 'latency|graph memory|malloc-stats'],
  ['redis-8.6', 'hot-key tracking', 'hotkeys hotkeys|get hotkeys|help hotkeys|reset hotkeys|start hotkeys|stop'],
  ['redis-7.0', 'modules', 'module|load module|loadex module|unload'],
  ['redis-8.4', 'slot migration', 'cluster|migration trimslots'],
  ['redis-8.4 valkey-9', 'slot migration', 'cluster|syncslots'],
  [
    'valkey-9',
    'slot migration',
    'cluster|cancelslotmigrations cluster|flushslot cluster|getslotmigrations cluster|migrateslots',
  ],
  ['valkey-9', 'this command', 'clusterscan'],
  ['redis-8.0', 'vector sets', 'vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrem vsetattr vsim'],
  ['redis-8.4', 'vector sets', 'vrange'],
  ['redis-8.8', 'arrays', 'arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems'],
  ['redis-8.8', 'arrays', 'arlen armget armset arnext arop arring arscan arseek arset'],
];

/** The modules that Redis 8 is shipped with, by the prefix of their commands. */
const MODULES = new Map([
  ['json', 'the JSON module'],
  ['ft', 'the search module'],
  ['ts', 'the time series module'],
  ...['bf', 'cf', 'cms', 'topk', 'tdigest'].map((prefix) => [prefix, 'the Bloom module'] as const),
]);

/** Full names in lower case, each with what it belongs to. */
export const absentCommands = (compat: Compat): Map<string, string> =>
  new Map(
    ABSENT.filter(([since]) => compat.has(since)).flatMap(([, what, names]) =>
      names.split(' ').map((name) => [name, what] as const),
    ),
  );

export const absentModuleOf = (compat: Compat, name: string): string | undefined =>
  name.includes('.') && compat.has('redis-8.0') ? MODULES.get(name.split('.', 1)[0]) : undefined;
