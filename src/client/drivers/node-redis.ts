import type { EventEmitter } from 'node:events';
import { checkCommandAllowed, isKey, refuseExec } from '../checks.js';
import { messageOf } from '../errors.js';
import type { Key } from '../types.js';
import { type Draft, type Driver, ignore, Link, withPrefix } from './driver.js';

// The parts of node-redis 6 that are used here.
interface QueuedCommand {
  args: Key[];
}

interface Multi {
  addCommand(args: Key[]): unknown;
  exec(): Promise<unknown[] | null>;
}

type Execute = (commands: QueuedCommand[]) => Promise<unknown[]>;

interface Commander extends EventEmitter {
  /** The client behind a view such as `withTypeMapping` gives. */
  _self: this;
  _keyPrefix: Key | undefined;
  _commandOptions: { typeMapping?: object } | undefined;
  isOpen: boolean;
}

interface Connection extends Commander {
  isReady: boolean;
  options: { socket?: object; database?: number };
  Multi: new (exec: Execute, execAsPipeline: Execute, typeMapping?: object, keyPrefix?: Key) => Multi;
  _executePipeline: Execute;
  select(database: number): Promise<void>;
  SELECT(database: number): Promise<void>;
  duplicate(options: object): Connection;
  withCommandOptions(options: object): Connection;
  sendCommand(args: Key[], options: object): Promise<unknown>;
  connect(): Promise<unknown>;
  destroy(): void;
  ref(): void;
  unref(): void;
}

interface Cluster extends Commander {
  slots: ({ master: { address: string } } | undefined)[];
  nodeByAddress: Map<string, object>;
  nodeClient(node: object): Promise<Connection>;
  isReady: boolean;
  _slots: { rediscover(): Promise<void> };
}

const PLAIN_REPLIES = { typeMapping: {} };
const MULTI = { args: ['MULTI'] };
const EXEC = { args: ['EXEC'] };
const EXEC_ATOMIC = { args: ['EXEC', 'ATOMIC'] };
/** Stands for EXEC's nil reply while it passes through the builder, which expects an array. */
const CONFLICT = Symbol('conflict');

function repliesOfFailure(error: unknown): unknown[] | null {
  if (error === CONFLICT) return null;
  if (error instanceof Error && 'errorIndexes' in error && 'replies' in error) return error.replies as unknown[];
  throw error;
}

function replyOfExec(replies: unknown[]): unknown[] {
  const reply = replies[replies.length - 1];
  if (reply === null) throw CONFLICT;
  return reply as unknown[];
}

class NodeRedisDraft implements Draft {
  readonly multi: Multi;
  private exec: QueuedCommand | undefined;
  private queued: QueuedCommand[] = [];

  constructor(
    readonly conn: Connection,
    private readonly committer: Connection,
  ) {
    const send: Execute = (commands) => this.send(commands);
    this.multi = new conn.Multi(send, refuseExec, conn._commandOptions?.typeMapping, conn._keyPrefix);
  }

  /** Views with other command options, and the namespaces of modules, both lead back through `_self`. */
  isView(value: object): boolean {
    return (value as Partial<Connection>)._self?._self === this.conn._self;
  }

  queue(command: string, args: Key[]): void {
    this.multi.addCommand([command as Key].concat(args));
  }

  commit(isAtomic: boolean): Promise<unknown[] | null> {
    this.exec = isAtomic ? EXEC_ATOMIC : EXEC;
    const replies = this.multi.exec();
    this.exec = undefined;
    return replies.catch(repliesOfFailure);
  }

  private send(commands: QueuedCommand[]): Promise<unknown[]> {
    if (!this.exec) refuseExec();
    for (const { args } of commands) {
      checkCommandAllowed(String(args[0]));
      // node-redis would leave such a command out while writing, and commit the rest.
      if (!args.every(isKey)) throw new TypeError(`The arguments of ${args[0]} must be strings or Buffers`);
    }
    this.queued = commands;
    return this.committer._executePipeline([MULTI, ...commands, this.exec]).then(replyOfExec);
  }

  commands(): string[] {
    return this.queued.map(({ args }) => String(args[0]).toLowerCase());
  }

  wasNotSent(error: unknown): boolean {
    return messageOf(error) === 'The command was aborted';
  }
}

class NodeRedisLink extends Link {
  private readonly connection: Connection;
  /** Aborted when the socket dies. node-redis writes on the next turn, and an abort reaches only unwritten commands. */
  private readonly lost = new AbortController();
  private view: { options: object | undefined; conn: Connection; committer: Connection } | undefined;

  constructor(template: Connection, owner: Commander, overrides: object) {
    super();
    this.connection = template.duplicate({
      // The URL was parsed into the other options, and would override the database.
      url: undefined,
      socket: { ...template.options.socket, reconnectStrategy: false },
      keyPrefix: owner._keyPrefix,
      commandOptions: { ...owner._commandOptions, abortSignal: undefined, asap: false },
      commandsQueueMaxLength: undefined,
      disableOfflineQueue: true,
      maintNotifications: 'disabled',
      pingInterval: undefined,
      // A cached read could be older than the watch.
      clientSideCache: undefined,
      emitInvalidate: false,
      ...overrides,
    });
    this.connection.on('error', () => {
      if (!this.isOpen) this.lost.abort();
    });
  }

  get isOpen(): boolean {
    return this.connection.isOpen && this.connection.isReady;
  }

  async connect(): Promise<void> {
    await this.connection.connect();
  }

  close(): void {
    this.connection.destroy();
  }

  send(command: string, args: Key[]): Promise<unknown> {
    return this.connection.sendCommand([command as Key].concat(args), PLAIN_REPLIES);
  }

  keyArgument(key: Key): Key {
    return withPrefix(this.connection._keyPrefix, key);
  }

  draft(client: Commander): Draft {
    const options = client._commandOptions;
    if (!this.view || this.view.options !== options) {
      const conn = this.connection.withCommandOptions({ ...options, asap: false });
      const committer = conn.withCommandOptions({ abortSignal: this.lost.signal, rejectInFlight: false });
      this.view = { options, conn, committer };
    }
    return new NodeRedisDraft(this.view.conn, this.view.committer);
  }

  protected keepProcessAlive(isBusy: boolean): void {
    if (isBusy) this.connection.ref();
    else this.connection.unref();
  }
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

class SingleDriver extends NodeRedisDriver<Connection> implements Driver {
  readonly isCluster = false;
  private address = FIRST_DATABASE;
  private firstDatabase: Promise<number> | undefined;

  constructor(client: Connection) {
    super(client);
    // node-redis keeps the selected database private, emits no event for it, and leaves it out of `duplicate`.
    const select = client.SELECT;
    const noteSelected = (database: number): void => {
      this.address = String(database);
    };
    client.SELECT = async function (this: Connection, database: number): Promise<void> {
      await select.call(this, database);
      noteSelected(database);
    };
    client.select = client.SELECT;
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
      if (/^(ERR|NOPERM) /.test(messageOf(error))) return '';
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

  addressOf(slot: number): string | undefined {
    return this.client.slots[slot]?.master.address;
  }

  refresh(): void {
    if (this.client.isReady) this.client._slots.rediscover().catch(ignore);
  }

  async createLink(address: string): Promise<Link> {
    const node = this.client.nodeByAddress.get(address);
    if (!node) throw new Error(`The cluster client has no node at ${address}`);
    return new NodeRedisLink(await this.client.nodeClient(node), this.client, { readonly: false });
  }

  onEnd(listener: () => void): void {
    this.client.on('disconnect', listener);
  }
}

/** Gives undefined for anything but a node-redis client or cluster. */
export function nodeRedisDriver(client: object): Driver | undefined {
  if ('nodeClient' in client) return new ClusterDriver(client as Cluster);
  return 'isWatching' in client && 'duplicate' in client
    ? new SingleDriver(client as unknown as Connection)
    : undefined;
}
