import type { Release } from '../../config/releases.js';
import type { Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { readKeyspace } from '../instance/keys.js';
import { openEngine } from '../instance/open.js';
import { PageLink } from '../instance/page-link.js';

export interface Choices {
  readonly compat: Release;
  readonly fault: 'queueing' | 'runtime';
  readonly caller: 'call' | 'pcall';
  readonly isAtomic: boolean;
}

interface KeyChange {
  readonly key: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export interface Aftermath {
  readonly exchanges: { readonly args: Bytes[]; readonly reply: Reply }[];
  readonly changes: KeyChange[];
}

const KEYS = ['ann', 'bob', 'ledger'];

/** One write to each of `KEYS`. A missing argument is caught before the command runs; a bad one only as it runs. */
const writesOf = ({ fault }: Choices): Bytes[][] => [
  ['DECRBY', 'ann', '30'],
  fault === 'queueing' ? ['INCRBY', 'bob'] : ['INCRBY', 'bob', 'thirty'],
  ['RPUSH', 'ledger', 'paid'],
];

export function scriptOf(choices: Choices): string {
  const calls = writesOf(choices).map(([command, , ...rest], index) => {
    const args = [`'${command}'`, `KEYS[${index + 1}]`, ...rest.map((arg) => `'${arg}'`)];
    return `redis.${choices.caller}(${args.join(', ')})`;
  });
  return [...(choices.isAtomic ? ['#!lua flags=atomic'] : []), ...calls, "return 'done'"].join('\n');
}

function runOnFreshInstance({ compat }: Choices, requests: Bytes[][]): Aftermath {
  const engine = openEngine({ compat });
  const connection = new PageLink(engine, 'payer');
  const readValues = (): Map<string, string> => new Map(readKeyspace(engine).rows.map((row) => [row.name, row.value]));
  connection.call(['MSET', 'ann', '100', 'bob', '0']);
  const before = readValues();
  const exchanges = requests.map((args) => ({ args, reply: connection.call(args) }));
  const after = readValues();
  engine.close();
  return { exchanges, changes: KEYS.map((key) => ({ key, before: before.get(key), after: after.get(key) })) };
}

export const runTransaction = (choices: Choices): Aftermath =>
  runOnFreshInstance(choices, [['MULTI'], ...writesOf(choices), choices.isAtomic ? ['EXEC', 'ATOMIC'] : ['EXEC']]);

export const runScript = (choices: Choices): Aftermath =>
  runOnFreshInstance(choices, [['EVAL', scriptOf(choices), String(KEYS.length), ...KEYS]]);
