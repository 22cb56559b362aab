import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler } from '../../engine/command.js';
import { error, fieldMap, map, OK, type Reply, verbatim } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { SLOT_COUNT, slotOf } from '../../support/slots.js';
import { integerArg } from '../kit/arguments.js';
import { helpSubcommand } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';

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
  const ip = settings['cluster-announce-ip'] || reachedIp;
  const hostname = settings['cluster-announce-hostname'];
  const endpoints = { ip, hostname: hostname || '?', 'unknown-endpoint': null };
  const endpoint = endpoints[settings['cluster-preferred-endpoint-type']];
  return {
    id: partsOf(client).activity.clusterNodeId,
    ip,
    port: settings['cluster-announce-port'] || Number(reachedPort),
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
  return [map(['slots', [0, LAST_SLOT], 'nodes', [fieldMap(node)]])];
}

/** There is no cluster bus, so its port is 0. */
function nodes(client: Client): Reply {
  const { id, ip, port, hostname } = addressFor(client);
  return verbatim(
    `${id} ${ip}:${port}@0${hostname && `,${hostname}`} myself,master - 0 0 0 connected 0-${LAST_SLOT}\n`,
  );
}

function info(): Reply {
  const fields = {
    cluster_state: 'ok',
    cluster_slots_assigned: SLOT_COUNT,
    cluster_slots_ok: SLOT_COUNT,
    cluster_slots_pfail: 0,
    cluster_slots_fail: 0,
    cluster_known_nodes: 1,
    cluster_size: 1,
    cluster_current_epoch: 0,
    cluster_my_epoch: 0,
    cluster_stats_messages_sent: 0,
    cluster_stats_messages_received: 0,
    total_cluster_links_buffer_limit_exceeded: 0,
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
    ['KEYSLOT <key>', 'Gives the slot of a key.'],
    ['COUNTKEYSINSLOT <slot>', 'Counts the keys in a slot.'],
    ['GETKEYSINSLOT <slot> <count>', 'Lists keys in a slot.'],
  ]),
];

function readModeCommand(name: string, isReadOnly: boolean): CommandDeclaration {
  const run: Handler = (client) => {
    client.isReadOnly = isReadOnly;
    return OK;
  };
  return onlyInCluster({ name, arity: 1, flags: 'loading stale fast', categories: 'connection', run });
}

export const clusterCommands: readonly CommandDeclaration[] = [
  { name: 'cluster', arity: -2, subcommands: subcommands.map(onlyInCluster) },
  { ...readModeCommand('readonly', true), traits: ['greeting'] },
  readModeCommand('readwrite', false),
  // It admits the next command to a slot that is being imported. Every slot is here already.
  onlyInCluster({ name: 'asking', arity: 1, flags: 'fast undoable', categories: 'connection', run: () => OK }),
];
