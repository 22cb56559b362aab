import type { Address, Settings } from '../../config/settings.js';
import type { WiredEngine } from '../../create-engine.js';
import { moveClock } from '../../engine/clock-jumps.js';
import { redirect } from '../../features/cluster/routing.js';
import { type ClusterNode, type Publication, Topology } from '../../features/cluster/topology.js';
import { push } from '../../protocol/reply.js';
import { reasonOf } from '../../support/async.js';
import type { Bytes } from '../../support/bytes.js';
import { slotOf } from '../../support/slots.js';
import { Failovers } from './failovers.js';

export interface ClusterSize {
  readonly primaries: number;
  /** For each primary. */
  readonly replicas: number;
}

const MOST_NODES = 100;
const FIXED_SETTINGS = [
  'dir',
  'unixsocket',
  'tls-port',
  'replicaof',
  'cluster-announce-port',
  'cluster-announce-client-port',
] as const;

/** Throws for a size that no test cluster has. */
export function nodeCountOf({ primaries, replicas }: ClusterSize): number {
  const count = primaries * (1 + replicas);
  const areWhole = Number.isInteger(primaries) && Number.isInteger(replicas);
  if (areWhole && primaries >= 1 && replicas >= 0 && count <= MOST_NODES) return count;
  throw new RangeError(
    `A cluster takes a whole number of primaries from 1, and of replicas for each from 0, up to ${MOST_NODES} nodes in all`,
  );
}

/** Throws for a setting that several nodes cannot share. */
export function checkNodeSettings(settings: Settings): void {
  const name = FIXED_SETTINGS.find((each) => settings[each]);
  if (name !== undefined) throw new TypeError(`A test cluster lives in memory on free ports, so it takes no '${name}'`);
}

/** Waits for no replica, since all of them end too. */
export async function closeNodes(engines: readonly WiredEngine[]): Promise<void> {
  await Promise.all(engines.map(({ ports }) => ports.lifetime!.shutdown(['now'])));
}

const engineOf = (node: ClusterNode): WiredEngine => node.engine as WiredEngine;

/** Like a message on the cluster bus, the task arrives a little later, and between units. */
function onBus(node: ClusterNode, task: (engine: WiredEngine) => void): void {
  const engine = engineOf(node);
  engine.platform.defer(() => engine.isClosed || engine.dispatcher.whenIdle(() => task(engine)));
}

function spread(from: ClusterNode, kind: Publication, channel: Bytes, message: Bytes): void {
  for (const node of from.topology.nodes) {
    if (node === from || (kind === 'publishToShard' && node.founder !== from.founder)) continue;
    onBus(node, ({ dispatcher, pubsub }) => dispatcher.runUnit(() => pubsub[kind](channel, message)));
  }
}

/** Those who wait on a shard for a slot that has left it would wait for ever. */
function dismissWaiters(slot: number, from: ClusterNode): void {
  const owner = from.topology.owners[slot];
  for (const { blocking, pubsub } of [from, ...from.replicas].map(engineOf)) {
    for (const client of [...blocking.clients]) {
      const [key] = client.wait!.request.keys;
      if (key !== undefined && slotOf(key) === slot) blocking.release(client, redirect('MOVED', client, slot, owner));
    }
    const { shardChannels } = pubsub;
    for (const channel of shardChannels.names.filter((name) => slotOf(name) === slot)) {
      for (const client of [...shardChannels.subscribers.get(channel)!]) {
        shardChannels.remove(client, channel);
        client.link.send(push(['sunsubscribe', channel, shardChannels.countOf(client)]));
      }
    }
  }
}

function shareClock(engines: readonly WiredEngine[]): void {
  for (const { clock } of engines) {
    clock.moved.listen(() => {
      for (const other of engines) {
        if (other.clock === clock || other.isClosed) continue;
        other.dispatcher.whenIdle(() => moveClock(other, () => other.clock.match(clock)));
      }
    });
  }
}

/** Makes one cluster of instances that are in cluster mode and listen. The first ones become its primaries. */
export async function formCluster(
  members: readonly { engine: WiredEngine; address: Address }[],
  primaryCount: number,
): Promise<Failovers> {
  const nodes = members.map(({ engine }) => engine.clusterNode!);
  const topology = new Topology(nodes, primaryCount);
  const failovers = new Failovers();
  for (const [index, node] of nodes.entries()) {
    const { settings } = node.engine;
    settings.masterauth ||= settings.requirepass;
    node.topology = topology;
    node.address = members[index].address;
    node.founder = nodes[index % primaryCount];
    if (index < primaryCount) node.epoch = index + 1;
    else node.primary = node.founder;
  }
  shareClock(nodes.map(engineOf));
  topology.published.listen(spread);
  topology.slotMoved.listen(dismissWaiters);
  topology.failoverAsked.listen((replica, kind) => {
    failovers.run(replica, kind).catch((thrown) => replica.engine.log('warning', `No failover: ${reasonOf(thrown)}`));
  });
  await Promise.all(nodes.slice(0, primaryCount).map((primary) => failovers.attachReplicas(primary)));
  return failovers;
}
