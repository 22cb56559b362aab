import type { Since } from '../../config/releases.js';
import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler } from '../../engine/command.js';
import { error, OK, type Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { SLOT_COUNT, slotOf } from '../../support/slots.js';
import { integerArg } from '../kit/arguments.js';
import { helpSubcommand } from '../kit/help.js';
import { info, nodeOf, nodes, shards, slots } from './description.js';
import { RECONFIGURATIONS } from './reconfiguring.js';
import { slotStats } from './slot-stats.js';

const LAST_SLOT = SLOT_COUNT - 1;

function countKeysInSlot(client: Client, args: Bytes[]): Reply {
  const slot = integerArg(args[2]);
  if (slot < 0 || slot > LAST_SLOT) return error('Invalid slot');
  return nodeOf(client).keysInSlot(slot, Number.POSITIVE_INFINITY).length;
}

function getKeysInSlot(client: Client, args: Bytes[]): Reply {
  const slot = integerArg(args[2]);
  const limit = integerArg(args[3]);
  if (slot < 0 || slot > LAST_SLOT || limit < 0) return error('Invalid slot or number of keys');
  return nodeOf(client).keysInSlot(slot, limit);
}

function onlyInCluster(declaration: CommandDeclaration): CommandDeclaration {
  const run: Handler = (client, args) =>
    client.engine.settings['cluster-enabled']
      ? declaration.run!(client, args)
      : error('This instance has cluster support disabled');
  return { ...declaration, run };
}

const VARIES = 'nondeterministic_output';
const QUERY = { arity: 2, flags: 'stale undoable' };
const RECONFIGURING = 'admin stale no_async_loading';

/** Declared all the same, so that ACL rules can name them. */
const MULTI_NODE_SUBCOMMANDS: readonly (readonly [name: string, arity: number, flags?: string, tips?: string])[] = [
  ['addslots', -3],
  ['addslotsrange', -4],
  ['bumpepoch', 2, RECONFIGURING, VARIES],
  ['count-failure-reports', 3, 'admin stale', VARIES],
  ['delslots', -3],
  ['delslotsrange', -4],
  ['failover', -2],
  ['flushslots', 2],
  ['forget', 3],
  ['meet', -4],
  ['replicas', 3, 'admin stale', VARIES],
  ['replicate', 3],
  ['reset', -2, 'admin noscript stale'],
  ['saveconfig', 2],
  ['set-config-epoch', 3],
  ['setslot', -4],
  ['slaves', 3, 'admin stale', VARIES],
];

export const REFUSED_CLUSTER_COMMANDS: readonly string[] = MULTI_NODE_SUBCOMMANDS.map(([name]) => `cluster|${name}`);

function amongNodes(name: string): Handler {
  const refusal = `CLUSTER ${name.toUpperCase()} is not supported`;
  return (client, args) => {
    if (nodeOf(client).isAlone) return error(`${refusal}: Atomis is always one node that owns every slot`);
    return RECONFIGURATIONS[name]?.(client, args) ?? error(`${refusal}: the nodes of a test cluster are fixed`);
  };
}

function asking(client: Client): Reply {
  nodeOf(client).asking.grant(client);
  return OK;
}

const subcommands: readonly CommandDeclaration[] = [
  { ...QUERY, name: 'slots', tips: VARIES, run: slots },
  { ...QUERY, name: 'shards', tips: VARIES, run: shards },
  { ...QUERY, name: 'nodes', tips: VARIES, run: nodes },
  { ...QUERY, name: 'info', tips: VARIES, run: info },
  { ...QUERY, name: 'links', tips: VARIES, run: () => [] },
  { ...QUERY, name: 'myid', run: (client) => nodeOf(client).id },
  {
    ...QUERY,
    name: 'myshardid',
    since: 'redis-7.2',
    tips: VARIES,
    run: (client) => nodeOf(client).shardId,
  },
  {
    name: 'slot-stats',
    since: 'redis-8.2 valkey-8',
    arity: -4,
    flags: 'loading stale undoable',
    tips: `${VARIES} request_policy:all_shards`,
    run: slotStats,
  },
  { ...QUERY, name: 'keyslot', arity: 3, run: (_client, args) => slotOf(args[2]) },
  { ...QUERY, name: 'countkeysinslot', arity: 3, run: countKeysInSlot },
  { ...QUERY, name: 'getkeysinslot', arity: 4, tips: VARIES, run: getKeysInSlot },
  ...MULTI_NODE_SUBCOMMANDS.map(([name, arity, flags = RECONFIGURING, tips]) => ({
    name,
    arity,
    flags,
    tips,
    run: amongNodes(name),
  })),
  helpSubcommand('cluster', [
    ['SLOTS | SHARDS | NODES', 'Describes the nodes, and their ranges of slots.'],
    ['INFO', 'Gives the state of the cluster.'],
    ['LINKS', 'Lists the connections of the cluster bus, of which there are none.'],
    ['MYID', 'Gives the name of this node.'],
    ['MYSHARDID', 'Gives the name of its shard.'],
    ['SLOT-STATS (SLOTSRANGE <first> <last> | ORDERBY KEY-COUNT [LIMIT <count>] [ASC|DESC])', 'Counts keys by slot.'],
    ['KEYSLOT <key>', 'Gives the slot of a key.'],
    ['COUNTKEYSINSLOT <slot>', 'Counts the keys in a slot.'],
    ['GETKEYSINSLOT <slot> <count>', 'Lists keys in a slot.'],
  ]),
];

const ALLOWED_WHILE_LOADING: readonly (readonly [Since, names: string])[] = [
  ['redis-7.2', 'shards slots'],
  ['redis-8.8 valkey-8', 'info myid myshardid nodes'],
  ['redis-8.8', 'count-failure-reports keyslot links replicas slaves'],
];

function withRevisions(declaration: CommandDeclaration): CommandDeclaration {
  const { name, flags } = declaration;
  if (name === 'replicate') return { ...declaration, revisions: [{ since: 'valkey-9', arity: -3 }] };
  const [since] = ALLOWED_WHILE_LOADING.find(([, names]) => names.split(' ').includes(name)) ?? [];
  return since === undefined ? declaration : { ...declaration, revisions: [{ since, flags: `${flags} loading` }] };
}

function readModeCommand(name: string, isReadOnly: boolean): CommandDeclaration {
  const run: Handler = (client) => {
    client.isReadOnly = isReadOnly;
    return OK;
  };
  const revisions = [{ since: 'valkey-8', run }] as const;
  return onlyInCluster({ name, arity: 1, flags: 'loading stale fast', categories: 'connection', revisions, run });
}

export const clusterCommands: readonly CommandDeclaration[] = [
  { name: 'cluster', arity: -2, subcommands: subcommands.map(withRevisions).map(onlyInCluster) },
  { ...readModeCommand('readonly', true), traits: ['greeting'] },
  readModeCommand('readwrite', false),
  onlyInCluster({ name: 'asking', arity: 1, flags: 'fast undoable', categories: 'connection', run: asking }),
];
