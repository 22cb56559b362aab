import { ignore, reasonOf } from '../../support/async.js';
import type { Key } from '../types.js';
import type { Driver, Link } from './driver.js';
import {
  type Commander,
  destroyOnceConnected,
  type NodeRedisClient,
  NodeRedisLink,
  PLAIN_REPLIES,
  type QueuedCommand,
} from './node-redis-link.js';

interface ClusterNode {
  client?: NodeRedisClient;
}

interface Cluster extends Commander {
  slots: ({ master: { address: string } } | undefined)[];
  nodeByAddress: Map<string, ClusterNode>;
  nodeClient(node: ClusterNode): NodeRedisClient | Promise<NodeRedisClient>;
  duplicate(options: object): Cluster;
  connect(): Promise<unknown>;
  isReady: boolean;
  _slots: { rediscover(): Promise<void> };
}

abstract class NodeRedisDriver<C extends Commander> {
  constructor(protected readonly client: C) {}

  get isClosed(): boolean {
    return !this.client.isOpen;
  }

  get keyPrefix(): Key | undefined {
    return this.client._keyPrefix;
  }
}

/** The address of the database that the client had selected when it was first seen. */
const FIRST_DATABASE = 'first';

const isSelect = (request: Key[]): boolean => /^select$/i.test(String(request[0]));

class SingleDriver extends NodeRedisDriver<NodeRedisClient> implements Driver {
  readonly isCluster = false;
  private address = FIRST_DATABASE;
  private firstDatabase: Promise<number> | undefined;

  constructor(client: NodeRedisClient) {
    super(client);
    // node-redis keeps the selected database private, emits no event for it, and leaves it out of `duplicate`.
    this.followSelect<Key[]>('sendCommand', (request) => (isSelect(request) ? request : undefined));
    for (const name of ['_executeMulti', '_executePipeline']) {
      this.followSelect<QueuedCommand[]>(name, (commands) => commands.findLast(({ args }) => isSelect(args))?.args);
    }
  }

  private followSelect<Sent>(name: string, findSelect: (sent: Sent) => Key[] | undefined): void {
    const methods = this.client as unknown as Record<string, (sent: Sent, ...rest: unknown[]) => Promise<unknown>>;
    const send = methods[name];
    const driver = this;
    methods[name] = function (this: unknown, sent: Sent, ...rest: unknown[]): Promise<unknown> {
      const reply = send.call(this, sent, ...rest);
      const select = findSelect(sent);
      if (select) {
        reply.then(() => {
          driver.address = String(select[1]);
        }, ignore);
      }
      return reply;
    };
  }

  addressOf(): string {
    return this.address;
  }

  refresh(): void {}

  async createLink(address: string): Promise<Link> {
    if (address === FIRST_DATABASE) this.firstDatabase ??= this.askForDatabase();
    const database = address === FIRST_DATABASE ? await this.firstDatabase : Number(address);
    return new NodeRedisLink(this.client, this.client, { database });
  }

  private async askForDatabase(): Promise<number> {
    const info = await this.client.sendCommand(['CLIENT', 'INFO'], PLAIN_REPLIES).catch((error: unknown) => {
      // Proxies and some ACL users have no CLIENT command.
      if (/^(ERR|NOPERM) /.test(reasonOf(error))) return '';
      this.firstDatabase = undefined;
      throw error;
    });
    return Number(/ db=(\d+)/.exec(String(info))?.[1] ?? this.client.options.database ?? 0);
  }

  onEnd(listener: () => void): void {
    this.client.on('end', listener).on('terminated', listener);
  }
}

class ClusterDriver extends NodeRedisDriver<Cluster> implements Driver {
  readonly isCluster = true;
  /** Whose map of the cluster is used. */
  protected mapHolder = this.client;

  addressOf(slot: number): string | undefined {
    return this.mapHolder.slots[slot]?.master.address;
  }

  refresh(): void {
    if (this.client.isReady) this.client._slots.rediscover().catch(ignore);
  }

  async createLink(address: string): Promise<Link> {
    const node = this.mapHolder.nodeByAddress.get(address);
    if (!node) throw new Error(`The cluster client has no node at ${address}`);
    return new NodeRedisLink(await this.templateFor(node), this.client, { readonly: false });
  }

  protected templateFor(node: ClusterNode): NodeRedisClient | Promise<NodeRedisClient> {
    return this.client.nodeClient(node);
  }

  onEnd(listener: () => void): void {
    this.client.on('disconnect', listener);
  }
}

/** Earlier cluster clients cannot be asked to read the topology again, so a copy with no connections reads it. */
class EarlyClusterDriver extends ClusterDriver {
  private isRefreshing = false;

  override refresh(): void {
    if (this.isRefreshing || this.isClosed) return;
    this.isRefreshing = true;
    const copy = this.client.duplicate({ minimizeConnections: true, clientSideCache: undefined }).on('error', ignore);
    const adopt = (): void => {
      this.mapHolder = copy;
    };
    copy
      .connect()
      .then(adopt, ignore)
      .finally(() => {
        this.isRefreshing = false;
      });
  }

  protected override templateFor(node: ClusterNode): NodeRedisClient | Promise<NodeRedisClient> {
    if (this.mapHolder === this.client) return super.templateFor(node);
    if (!node.client) {
      // Only its options are needed, and there is no way to get them without starting to connect.
      Promise.resolve(this.mapHolder.nodeClient(node)).catch(ignore);
      destroyOnceConnected(node.client!);
    }
    return node.client!;
  }

  /** Not all of them emit an event. */
  override onEnd(listener: () => void): void {
    const methods = this.client as unknown as Record<string, () => unknown>;
    for (const name of ['close', 'destroy', 'disconnect', 'quit']) {
      const end = methods[name];
      methods[name] = function (this: unknown): unknown {
        listener();
        return end.call(this);
      };
    }
  }
}

/** Gives undefined for anything but a node-redis client or cluster. */
export function nodeRedisDriver(client: object): Driver | undefined {
  if ('nodeClient' in client) {
    return 'isReady' in client ? new ClusterDriver(client as Cluster) : new EarlyClusterDriver(client as Cluster);
  }
  return 'isWatching' in client && 'duplicate' in client
    ? new SingleDriver(client as unknown as NodeRedisClient)
    : undefined;
}
