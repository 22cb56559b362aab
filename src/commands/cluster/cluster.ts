import type { Since } from '../../config/releases.js';
import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler } from '../../engine/command.js';
import { error, fieldMap, map, OK, type Reply, verbatim } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { SLOT_COUNT, slotOf } from '../../support/slots.js';
import { integerArg } from '../kit/arguments.js';
import { helpSubcommand } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';
import { slotStats } from './slot-stats.js';

const LAST_SLOT = SLOT_COUNT - 1;
const TCP_ADDRESS = /^\[?(?:::ffff:(?=\d+\.))?(.+?)\]?:([1-9]\d*)$/;

interface NodeAddress {
  readonly id: string;
  readonly ip: Bytes;
  readonly port: number;
  readonly hostname: Bytes;
  /** What clients should connect to; null leaves them with the host that they already use. */
  readonly endpoint: Bytes | null;
}

/** The address that this client reached, unless the settings announce another. */
function addressFor(client: Client): NodeAddress {
  const { settings } = client.engine;
  const [, reachedIp = '127.0.0.1', reachedPort = settings.port] = TCP_ADDRESS.exec(client.link.localAddress) ?? [];
  const clientIp = settings[reachedIp.includes(':') ? 'cluster-announce-client-ipv6' : 'cluster-announce-client-ipv4'];
  const ip = clientIp || settings['cluster-announce-ip'] || reachedIp;
  const hostname = settings['cluster-announce-hostname'];
  const endpoints = { ip, hostname: hostname || '?', 'unknown-endpoint': null };
  const endpoint = endpoints[settings['cluster-preferred-endpoint-type']];
  return {
    id: partsOf(client).activity.clusterNodeId,
    ip,
    port: settings['cluster-announce-client-port'] || settings['cluster-announce-port'] || Number(reachedPort),
    hostname,
    endpoint,
  };
}

function slots(client: Client): Reply {
  const { id, ip, port, hostname, endpoint } = addressFor(client);
  const otherNames = Object.entries({ ip, hostname }).filter(([, name]) => name !== '' && name !== endpoint);
  return [[0, LAST_SLOT, [endpoint, port, id, map(otherNames.flat())]]];
}

function shards(client: Client): Reply {
  const { id, ip, port, hostname, endpoint } = addressFor(client);
  const names = { id, port, ip, endpoint: endpoint ?? '', ...(hostname && { hostname }) };
  const node = { ...names, role: 'master', 'replication-offset': 0, health: 'online' };
  const shardId = client.engine.compat.has('valkey-9') ? ['id', partsOf(client).activity.clusterShardId] : [];
  return [map(['slots', [0, LAST_SLOT], 'nodes', [fieldMap(node)], ...shardId])];
}

/** There is no cluster bus, so its port is 0. */
function nodes(client: Client): Reply {
  const { id, ip, port, hostname } = addressFor(client);
  return verbatim(
    `${id} ${ip}:${port}@0${hostname && `,${hostname}`} myself,master - 0 0 0 connected 0-${LAST_SLOT}\n`,
  );
}

const zeros = (prefix: string, names: string): Record<string, number> =>
  Object.fromEntries(names.split(' ').map((name) => [prefix + name, 0]));

function info({ engine: { compat } }: Client): Reply {
  const fields = {
    cluster_state: 'ok',
    cluster_slots_assigned: SLOT_COUNT,
    cluster_slots_ok: SLOT_COUNT,
    cluster_slots_pfail: 0,
    cluster_slots_fail: 0,
    ...(compat.has('valkey-9') && zeros('cluster_', 'nodes_pfail nodes_fail voting_nodes_pfail voting_nodes_fail')),
    cluster_known_nodes: 1,
    cluster_size: 1,
    cluster_current_epoch: 0,
    cluster_my_epoch: 0,
    cluster_stats_messages_sent: 0,
    cluster_stats_messages_received: 0,
    ...(compat.has('valkey-9') && {
      ...zeros('cluster_stats_', 'bytes_sent bytes_received pubsub_bytes_sent pubsub_bytes_received'),
      ...zeros('cluster_stats_module_', 'bytes_sent bytes_received'),
    }),
    total_cluster_links_buffer_limit_exceeded: 0,
    ...(compat.has('redis-8.4') && {
      ...zeros('cluster_slot_migration_active_', 'tasks trim_running trim_current_job_keys trim_current_job_trimmed'),
      ...zeros('cluster_slot_migration_stats_active_trim_', 'started completed cancelled'),
    }),
  };
  return verbatim(Object.entries(fields).reduce((text, [name, value]) => `${text}${name}:${value}\r\n`, ''));
}

/** Walks the keyspace: an index by slot would cost every write something. */
function keysInSlot({ db: { keys } }: Client, slot: number, limit: number): Bytes[] {
  const found: Bytes[] = [];
  for (let position = keys.size - 1; position >= 0 && found.length < limit; position--) {
    if (slotOf(keys.keyAt(position)) === slot) found.push(keys.keyAt(position));
  }
  return found;
}

function countKeysInSlot(client: Client, args: Bytes[]): Reply {
  const slot = integerArg(args[2]);
  if (slot < 0 || slot > LAST_SLOT) return error('Invalid slot');
  return keysInSlot(client, slot, Number.POSITIVE_INFINITY).length;
}

function getKeysInSlot(client: Client, args: Bytes[]): Reply {
  const slot = integerArg(args[2]);
  const limit = integerArg(args[3]);
  if (slot < 0 || slot > LAST_SLOT || limit < 0) return error('Invalid slot or number of keys');
  return keysInSlot(client, slot, limit);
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

const refuseMultiNode: Handler = (_client, args) =>
  error(`CLUSTER ${args[1].toUpperCase()} is not supported: Atomis is always one node that owns every slot`);

const subcommands: readonly CommandDeclaration[] = [
  { ...QUERY, name: 'slots', tips: VARIES, run: slots },
  { ...QUERY, name: 'shards', tips: VARIES, run: shards },
  { ...QUERY, name: 'nodes', tips: VARIES, run: nodes },
  { ...QUERY, name: 'info', tips: VARIES, run: info },
  { ...QUERY, name: 'links', tips: VARIES, run: () => [] },
  { ...QUERY, name: 'myid', run: (client) => partsOf(client).activity.clusterNodeId },
  {
    ...QUERY,
    name: 'myshardid',
    since: 'redis-7.2',
    tips: VARIES,
    run: (client) => partsOf(client).activity.clusterShardId,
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
    run: refuseMultiNode,
  })),
  helpSubcommand('cluster', [
    ['SLOTS | SHARDS | NODES', 'Describes the one node, and its range of slots.'],
    ['INFO', 'Gives the state of the cluster.'],
    ['LINKS', 'Lists the connections to other nodes, of which there are none.'],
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
  // It admits the next command to a slot that is being imported. Every slot is here already.
  onlyInCluster({ name: 'asking', arity: 1, flags: 'fast undoable', categories: 'connection', run: () => OK }),
];
