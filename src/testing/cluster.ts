import { applyOptions, inMemorySettings } from '../config/settings.js';
import { Atomis } from '../embedded/atomis.js';
import type { Argument, InstanceClock, OpenOptions } from '../embedded/types.js';
import type { ClusterNode, Topology } from '../features/cluster/topology.js';
import { checkNodeSettings, closeNodes, formCluster, nodeCountOf } from '../node/instance/cluster.js';
import { type Failovers, liveReplicasOf } from '../node/instance/failovers.js';
import { whenIdle } from '../node/persistence/waiting.js';
import { ignore } from '../support/async.js';
import { type Bytes, bytesFromArray, bytesFromText, bytesToBuffer } from '../support/bytes.js';
import { slotOf } from '../support/slots.js';

export interface ClusterOptions extends Omit<OpenOptions, 'dir'> {
  primaries: number;
  /** For each primary. By default none. */
  replicas?: number;
}

export interface TestClusterNode {
  readonly host: string;
  readonly port: number;
  readonly db: Atomis;
}

/** A slot on its way. Its old node answers ASK for keys that it lacks, and TRYAGAIN if it has only some. */
export interface SlotMove {
  readonly from: TestClusterNode;
  readonly to: TestClusterNode;
  moveKeys(...keys: Argument[]): Promise<void>;
  /** Moves the other keys, and then the slot. From then on the old node answers MOVED. */
  finish(): Promise<void>;
}

const HOST = '127.0.0.1';
const OPTIONS = ['primaries', 'replicas', 'compat', 'config', 'log', 'clock', 'clockCommand'];
const MIGRATE_TIMEOUT_MS = 30_000;
const KEYS_PER_MIGRATE = 1000;

const bytesOf = (key: Argument): Bytes => (ArrayBuffer.isView(key) ? bytesFromArray(key) : bytesFromText(`${key}`));
const innerOf = ({ db }: TestClusterNode): ClusterNode => db.engine.clusterNode!;

async function migrate(from: TestClusterNode, to: TestClusterNode, keys: readonly Bytes[]): Promise<void> {
  const { requirepass } = from.db.engine.settings;
  const login = requirepass === '' ? [] : [bytesToBuffer(requirepass)];
  const options = [to.host, to.port, '', 0, MIGRATE_TIMEOUT_MS, ...(login.length > 0 ? ['AUTH', ...login] : [])];
  const connection = from.db.connect();
  try {
    if (login.length > 0) await connection.call('AUTH', ...login);
    for (let at = 0; at < keys.length; at += KEYS_PER_MIGRATE) {
      const batch = keys.slice(at, at + KEYS_PER_MIGRATE).map((key) => bytesToBuffer(key));
      await connection.call('MIGRATE', ...options, 'KEYS', ...batch);
    }
  } finally {
    connection.close();
  }
}

/** A test double for Redis Cluster. Its methods take any key, and act on the slot or the shard of that key. */
export class TestCluster {
  /** The one clock of all nodes. */
  readonly clock: InstanceClock;
  private readonly topology: Topology;

  /** @internal */
  constructor(
    /** Those that began as primaries come first. */
    readonly nodes: TestClusterNode[],
    private readonly failovers: Failovers,
  ) {
    this.clock = nodes[0].db.clock;
    this.topology = innerOf(nodes[0]).topology;
  }

  primaryOf(key: Argument): TestClusterNode {
    return this.outerOf(this.ownerOf(key));
  }

  replicasOf(key: Argument): TestClusterNode[] {
    return liveReplicasOf(this.ownerOf(key)).map((replica) => this.outerOf(replica));
  }

  /** Begins to move the key's slot to another primary, by default the first. No key has moved yet. */
  beginMove(key: Argument, target?: TestClusterNode): SlotMove {
    const slot = slotOf(bytesOf(key));
    const source = this.ownerOf(key);
    const others = this.topology.nodes.filter((node) => node !== source && !node.primary && !node.isDown);
    const heir = others.find((node) => target === undefined || node === innerOf(target));
    if (heir === undefined) throw new Error(`Slot ${slot} can move only to another primary that is running`);
    if (others.some(({ importing }) => importing.has(slot))) throw new Error(`Slot ${slot} is moving already`);
    heir.importing.set(slot, source);
    // As on a real node, a script that is running never sees its slot change.
    source.engine.dispatcher.whenIdle(() => source.migrating.set(slot, heir));
    const [from, to] = [this.outerOf(source), this.outerOf(heir)];
    const step = (work: () => Promise<void>): Promise<void> =>
      this.failovers.inTurn(async () => {
        await whenIdle(source.engine, ignore);
        if (source.migrating.get(slot) !== heir) throw new Error(`This move of slot ${slot} has ended`);
        await work();
      });
    return {
      from,
      to,
      moveKeys: (...keys) =>
        step(async () => {
          const stranger = keys.find((each) => slotOf(bytesOf(each)) !== slot);
          if (stranger !== undefined) throw new Error(`The key ${stranger} is not in slot ${slot}`);
          await migrate(from, to, keys.map(bytesOf));
        }),
      finish: () =>
        step(async () => {
          const assignIfEmpty = (): Bytes[] => {
            const keys = source.keysInSlot(slot, Number.POSITIVE_INFINITY);
            if (keys.length === 0) this.topology.assign(slot, heir);
            return keys;
          };
          while (this.topology.owners[slot] === source)
            await migrate(from, to, await whenIdle(source.engine, assignIfEmpty));
        }),
    };
  }

  /** From now on the shard's replicas get no writes. Gives the function that lets them catch up. */
  holdReplication(key: Argument): Promise<() => void> {
    return this.failovers.inTurn(async () => {
      const primary = this.replicatedOwnerOf(key);
      await this.failovers.catchUp(primary);
      this.failovers.hold(primary, true);
      return () => this.failovers.hold(primary, false);
    });
  }

  /**
   * Promotes a replica of the key's shard, and gives it. It first gets every write, and the old primary becomes its
   * replica. With `kill` the old primary ends, and the writes since `holdReplication` are lost.
   */
  failOver(key: Argument, { kill = false }: { kill?: boolean } = {}): Promise<TestClusterNode> {
    return this.failovers.inTurn(async () => {
      const primary = this.replicatedOwnerOf(key);
      const [heir] = liveReplicasOf(primary);
      await this.failovers.promote(heir, kill || primary.isDown ? 'kill' : 'orderly');
      return this.outerOf(heir);
    });
  }

  /** Waits until every node is idle, and replicas that are not held have every write. */
  async idle(): Promise<void> {
    // A redirected client may come to a node that was idle already, and from there to one more.
    for (let hop = 0; hop < 3; hop++) await Promise.all(this.nodes.map(({ db }) => db.idle()));
    await Promise.all(this.topology.nodes.map((node) => this.failovers.catchUp(node)));
  }

  close(): Promise<void> {
    return closeNodes(this.nodes.map(({ db }) => db.engine));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private ownerOf(key: Argument): ClusterNode {
    return this.topology.owners[slotOf(bytesOf(key))];
  }

  private replicatedOwnerOf(key: Argument): ClusterNode {
    const primary = this.ownerOf(key);
    if (liveReplicasOf(primary).length > 0) return primary;
    throw new Error(`The primary of ${key} has no replica that is running: open the cluster with more replicas`);
  }

  private outerOf(node: ClusterNode): TestClusterNode {
    return this.nodes[this.topology.nodes.indexOf(node)];
  }
}

/**
 * Opens a cluster in this process, in memory, on free ports of loopback.
 * @example const cluster = await openCluster({ primaries: 3 }); const redis = new Cluster(cluster.nodes);
 */
export async function openCluster(options: ClusterOptions): Promise<TestCluster> {
  const { primaries, replicas = 0, config, ...shared } = { ...options };
  const unknown = Object.keys(shared).find((name) => !OPTIONS.includes(name));
  if (unknown !== undefined) {
    throw new TypeError(`Unknown option '${unknown}': openCluster takes { ${OPTIONS.join(', ')} }`);
  }
  const count = nodeCountOf({ primaries, replicas });
  checkNodeSettings(applyOptions(inMemorySettings(), config ?? {}));
  const dbs: Atomis[] = [];
  try {
    const nodes: TestClusterNode[] = [];
    while (nodes.length < count) {
      const db = await Atomis.open({ ...shared, config: { ...config, 'cluster-enabled': true } });
      dbs.push(db);
      const { port } = await db.listen({ host: HOST });
      // ioredis copies a node's fields into its options, where `db` would be the database to select.
      nodes.push(Object.defineProperty({ host: HOST, port, db }, 'db', { enumerable: false }));
    }
    const members = nodes.map(({ host, port, db }) => ({ engine: db.engine, address: { host, port } }));
    return new TestCluster(nodes, await formCluster(members, primaries));
  } catch (thrown) {
    await closeNodes(dbs.map(({ engine }) => engine));
    throw thrown;
  }
}
