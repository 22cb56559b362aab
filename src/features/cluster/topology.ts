import type { Address } from '../../config/settings.js';
import type { Client } from '../../engine/client.js';
import type { Engine } from '../../engine/engine.js';
import type { Bytes } from '../../support/bytes.js';
import { Signal } from '../../support/signal.js';
import { SLOT_COUNT, slotOf } from '../../support/slots.js';
import { Asking } from './asking.js';

export type SlotRange = [first: number, last: number];
export type Publication = 'publish' | 'publishToShard';

/**
 * - `orderly`: the replica first gets every write.
 * - `forced`: it takes over with what has reached it. `kill`: the same, and the old primary ends.
 */
export type FailoverKind = 'orderly' | 'forced' | 'kill';

const TCP_ADDRESS = /^\[?(?:::ffff:(?=\d+\.))?(.+?)\]?:([1-9]\d*)$/;

export interface AnnouncedAddress {
  readonly ip: Bytes;
  readonly port: number;
  readonly hostname: Bytes;
  /** What clients should connect to; null leaves them with the host that they already use. */
  readonly endpoint: Bytes | null;
}

/** An instance in cluster mode. It owns every slot, until it is made one of the nodes of a test cluster. */
export class ClusterNode {
  topology: Topology = new Topology([this]);
  /** Where the other nodes reach it. */
  address: Address | undefined = undefined;
  /** Set on a replica. */
  primary: ClusterNode | undefined = undefined;
  /** The node that its shard is named after. */
  founder: ClusterNode = this;
  epoch = 0;
  /** Slots on their way, each with the node at the other end. */
  readonly migrating = new Map<number, ClusterNode>();
  readonly importing = new Map<number, ClusterNode>();
  readonly asking = new Asking();

  constructor(
    readonly engine: Engine,
    private readonly names: { readonly clusterNodeId: string; readonly clusterShardId: string },
  ) {}

  get id(): string {
    return this.names.clusterNodeId;
  }

  get shardId(): string {
    return this.founder.names.clusterShardId;
  }

  get isAlone(): boolean {
    return this.address === undefined;
  }

  get isDown(): boolean {
    return this.engine.isClosed;
  }

  get replicas(): ClusterNode[] {
    return this.topology.nodes.filter(({ primary }) => primary === this);
  }

  get replicationOffset(): number {
    return this.isAlone ? 0 : Number(this.engine.ports.info?.replication?.().master_repl_offset);
  }

  /** Servers differ in what becomes of a migration that a failover cuts short, so a test may not rely on it. */
  get obstacleToFailover(): string | undefined {
    const [slot] = [...this.migrating.keys(), ...this.importing.keys()];
    return slot === undefined
      ? undefined
      : `A test cluster cannot fail a primary over while its slot ${slot} is moving`;
  }

  /** A lone node gives the address that this client reached. The settings may announce another. */
  addressFor({ link }: Client): AnnouncedAddress {
    const { settings } = this.engine;
    const [, reachedIp = '127.0.0.1', reachedPort = settings.port] = TCP_ADDRESS.exec(link.localAddress) ?? [];
    const { host, port } = this.address ?? { host: reachedIp, port: Number(reachedPort) };
    const clientIp = settings[host.includes(':') ? 'cluster-announce-client-ipv6' : 'cluster-announce-client-ipv4'];
    const ip = clientIp || settings['cluster-announce-ip'] || host;
    const hostname = settings['cluster-announce-hostname'];
    const endpoints = { ip, hostname: hostname || '?', 'unknown-endpoint': null };
    return {
      ip,
      port: settings['cluster-announce-client-port'] || settings['cluster-announce-port'] || port,
      hostname,
      endpoint: endpoints[settings['cluster-preferred-endpoint-type']],
    };
  }

  /** Walks the keyspace: an index by slot would cost every write something. */
  keysInSlot(slot: number, limit: number): Bytes[] {
    const [{ keys }] = this.engine.store.databases;
    const found: Bytes[] = [];
    for (let position = keys.size - 1; position >= 0 && found.length < limit; position--) {
      if (slotOf(keys.keyAt(position)) === slot) found.push(keys.keyAt(position));
    }
    return found;
  }
}

/** Who owns which slot. All nodes share one, which stands in for gossip: a change is known everywhere at once. */
export class Topology {
  /** By slot. */
  readonly owners: ClusterNode[];
  readonly slotMoved = new Signal<[slot: number, from: ClusterNode]>();
  readonly published = new Signal<[from: ClusterNode, kind: Publication, channel: Bytes, message: Bytes]>();
  readonly failoverAsked = new Signal<[replica: ClusterNode, kind: FailoverKind]>();

  /** The first nodes are the primaries, and share the slots as `redis-cli --cluster create` has them do. */
  constructor(
    readonly nodes: readonly ClusterNode[],
    primaryCount: number = nodes.length,
  ) {
    this.owners = new Array(SLOT_COUNT);
    const startOf = (index: number): number => Math.round((index * SLOT_COUNT) / primaryCount);
    for (let index = 0; index < primaryCount; index++)
      this.owners.fill(nodes[index], startOf(index), startOf(index + 1));
  }

  get epoch(): number {
    return Math.max(...this.nodes.map(({ epoch }) => epoch));
  }

  /** In the order of slots. */
  ranges(): { owner: ClusterNode; range: SlotRange }[] {
    const ranges: { owner: ClusterNode; range: SlotRange }[] = [];
    for (const [slot, owner] of this.owners.entries()) {
      const last = ranges.at(-1);
      if (last?.owner === owner) last.range[1] = slot;
      else ranges.push({ owner, range: [slot, slot] });
    }
    return ranges;
  }

  /** Ends the slot's migration, if it has one. */
  assign(slot: number, to: ClusterNode): void {
    const from = this.owners[slot];
    for (const { migrating, importing } of this.nodes) {
      migrating.delete(slot);
      importing.delete(slot);
    }
    if (from === to) return;
    this.owners[slot] = to;
    to.epoch = this.epoch + 1;
    this.slotMoved.emit(slot, from);
  }

  /** Gives a replica the slots and the replicas of its primary, which becomes one of them unless it is down. */
  promote(heir: ClusterNode): void {
    const old = heir.primary!;
    for (const node of old.replicas) node.primary = heir;
    heir.primary = undefined;
    if (!old.isDown) old.primary = heir;
    heir.epoch = this.epoch + 1;
    for (const [slot, owner] of this.owners.entries()) if (owner === old) this.owners[slot] = heir;
  }
}
