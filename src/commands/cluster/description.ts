// How the cluster describes itself to a client.
import type { Client } from '../../engine/client.js';
import type { ClusterNode, SlotRange } from '../../features/cluster/topology.js';
import { fieldMap, map, type Reply, verbatim } from '../../protocol/reply.js';
import { SLOT_COUNT } from '../../support/slots.js';
import { partsOf } from '../kit/parts.js';

export const nodeOf = (client: Client): ClusterNode => partsOf(client).clusterNode!;

const rangesOf = (node: ClusterNode): SlotRange[] =>
  node.topology.ranges().flatMap(({ owner, range }) => (owner === node ? [range] : []));

export function slots(client: Client): Reply {
  const describe = (node: ClusterNode): Reply => {
    const { ip, port, hostname, endpoint } = node.addressFor(client);
    const otherNames = Object.entries({ ip, hostname }).filter(([, name]) => name !== '' && name !== endpoint);
    return [endpoint, port, node.id, map(otherNames.flat())];
  };
  return nodeOf(client)
    .topology.ranges()
    .map(({ owner, range }) => [...range, ...[owner, ...owner.replicas.filter(({ isDown }) => !isDown)].map(describe)]);
}

export function shards(client: Client): Reply {
  const { nodes } = nodeOf(client).topology;
  const describe = (node: ClusterNode): Reply => {
    const { ip, port, hostname, endpoint } = node.addressFor(client);
    return fieldMap({
      ...{ id: node.id, port, ip, endpoint: endpoint ?? '', ...(hostname && { hostname }) },
      role: node.primary === undefined ? 'master' : 'replica',
      'replication-offset': node.replicationOffset,
      health: node.isDown ? 'fail' : 'online',
    });
  };
  return [...new Set(nodes.map(({ founder }) => founder))].map((founder) => {
    const members = nodes.filter((node) => node.founder === founder);
    const id = client.engine.compat.has('valkey-9') ? ['id', founder.shardId] : [];
    return map(['slots', members.flatMap(rangesOf).flat(), 'nodes', members.map(describe), ...id]);
  });
}

/** There is no cluster bus, so its port is 0, and so are the times of its pings. */
export function nodeLine(client: Client, node: ClusterNode): string {
  const { id, primary, isDown } = node;
  const { ip, port, hostname } = node.addressFor(client);
  const isMyself = node === nodeOf(client);
  const ranges = rangesOf(node).map(([first, last]) => (first === last ? first : `${first}-${last}`));
  // Only a failover settles that a primary has failed.
  const failure = isDown ? (ranges.length > 0 ? ',fail?' : ',fail') : '';
  const moves = [
    ...[...node.migrating].map(([slot, to]) => `[${slot}->-${to.id}]`),
    ...[...node.importing].map(([slot, from]) => `[${slot}-<-${from.id}]`),
  ];
  return [
    `${id} ${ip}:${port}@0${hostname && `,${hostname}`}`,
    `${isMyself ? 'myself,' : ''}${primary ? 'slave' : 'master'}${failure}`,
    `${primary?.id ?? '-'} 0 0 ${(primary ?? node).epoch} ${isDown ? 'disconnected' : 'connected'}`,
    ...ranges,
    ...(isMyself ? moves : []),
  ].join(' ');
}

export const nodes = (client: Client): Reply =>
  verbatim(nodeOf(client).topology.nodes.reduce((text, node) => `${text}${nodeLine(client, node)}\n`, ''));

const zeros = (prefix: string, names: string): Record<string, number> =>
  Object.fromEntries(names.split(' ').map((name) => [prefix + name, 0]));

export function info(client: Client): Reply {
  const { compat } = client.engine;
  const node = nodeOf(client);
  const { topology } = node;
  const unreachedCount = topology.owners.filter(({ isDown }) => isDown).length;
  const fields = {
    cluster_state: 'ok',
    cluster_slots_assigned: SLOT_COUNT,
    cluster_slots_ok: SLOT_COUNT - unreachedCount,
    cluster_slots_pfail: unreachedCount,
    cluster_slots_fail: 0,
    ...(compat.has('valkey-9') && zeros('cluster_', 'nodes_pfail nodes_fail voting_nodes_pfail voting_nodes_fail')),
    cluster_known_nodes: topology.nodes.length,
    cluster_size: new Set(topology.owners).size,
    cluster_current_epoch: topology.epoch,
    cluster_my_epoch: (node.primary ?? node).epoch,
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
