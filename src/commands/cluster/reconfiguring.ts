// What a client in any language can do to a test cluster, by Redis's own commands.
import type { Client } from '../../engine/client.js';
import type { Handler } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import type { ClusterNode } from '../../features/cluster/topology.js';
import { error, OK, type Reply } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { subcommandSyntaxError } from '../kit/help.js';
import { nodeLine, nodeOf } from './description.js';
import { slotArg } from './slot-stats.js';

function primaryArg({ topology }: ClusterNode, id: Bytes, unknown: string, notPrimary: string): ClusterNode {
  const node = topology.nodes.find((each) => each.id === id);
  if (node === undefined) throw error(`${unknown} ${id}`);
  if (node.primary !== undefined) throw error(notPrimary);
  return node;
}

function setSlot(client: Client, args: Bytes[]): Reply {
  const node = nodeOf(client);
  if (node.primary !== undefined) return error('Please use SETSLOT only with masters.');
  const slot = slotArg(args[2]);
  const owner = node.topology.owners[slot];
  const action = lowerAscii(args[3]);
  const other = (unknown = "I don't know about node"): ClusterNode =>
    primaryArg(node, args[4], unknown, 'Target node is not a master');
  if (action === 'migrating' && args.length === 5) {
    if (owner !== node) return error(`I'm not the owner of hash slot ${slot}`);
    node.migrating.set(slot, other());
  } else if (action === 'importing' && args.length === 5) {
    if (owner === node) return error(`I'm already the owner of hash slot ${slot}`);
    node.importing.set(slot, other());
  } else if (action === 'stable' && args.length === 4) {
    node.migrating.delete(slot);
    node.importing.delete(slot);
  } else if (action === 'node' && args.length === 5) {
    const to = other('Unknown node');
    // Redis refuses this only on the owner. Sent elsewhere, it would make the owner drop those keys.
    if (to !== owner && owner.keysInSlot(slot, 1).length > 0) {
      return error(`Can't assign hashslot ${slot} to a different node while I still hold keys for this hash slot.`);
    }
    node.topology.assign(slot, to);
  } else return error('Invalid CLUSTER SETSLOT action or number of arguments. Try CLUSTER HELP');
  return OK;
}

/** As in Redis, the reply comes before the failover. */
function failOver(client: Client, args: Bytes[]): Reply {
  if (args.length > 3) return subcommandSyntaxError(args);
  const isForced = args.length === 3;
  if (isForced && !['force', 'takeover'].includes(lowerAscii(args[2]))) return SYNTAX_ERROR;
  const node = nodeOf(client);
  if (node.primary === undefined) return error('You should send CLUSTER FAILOVER to a replica');
  if (node.primary.isDown && !isForced) return error('Master is down or failed, please use CLUSTER FAILOVER FORCE');
  const obstacle = node.primary.obstacleToFailover;
  if (obstacle !== undefined) return error(obstacle);
  node.topology.failoverAsked.emit(node, isForced ? 'forced' : 'orderly');
  return OK;
}

function replicas(client: Client, args: Bytes[]): Reply {
  const primary = primaryArg(nodeOf(client), args[2], 'Unknown node', 'The specified node is not a master');
  return primary.replicas.map((replica) => nodeLine(client, replica));
}

export const RECONFIGURATIONS: Readonly<Partial<Record<string, Handler>>> = {
  setslot: setSlot,
  failover: failOver,
  replicas,
  slaves: replicas,
};
