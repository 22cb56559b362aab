import type { EventEmitter } from 'node:events';
import { ignore } from '../../support/async.js';
import { checkCommandAllowed, refuseExec, refuseLateCommand } from '../checks.js';
import { checkIsRead, explainScriptFailure, readOnlyFormOf } from '../reads.js';
import type { Key } from '../types.js';
import { type Draft, type Driver, Link, type Method } from './driver.js';

// The parts of ioredis 5 and 6 that are used here.
interface Command {
  name: string;
  args: Key[];
  reject(error: Error): void;
}

interface Pipeline {
  _queue: Command[];
  call(command: string, args: Key[]): unknown;
  sendCommand(command: Command): unknown;
  exec(): Promise<[Error | null, unknown?][] | null>;
  execBuffer(): unknown;
}

interface CustomScript {
  lua: string;
  numberOfKeys: number | null;
}

interface Endpoint {
  host?: string;
  port?: number;
}

interface Commander extends EventEmitter {
  isCluster: boolean;
  status: string;
  manuallyClosing?: boolean;
  options: Endpoint & { keyPrefix?: Key; db?: number };
  scriptsSet: Record<string, CustomScript>;
  addedBuiltinSet: Set<string>;
  addBuiltinCommand(name: string): void;
  connect(): Promise<void>;
}

interface Redis extends Commander {
  condition?: { select: number };
  stream?: { writable: boolean; ref?(): void; unref?(): void };
  duplicate(options: object): Redis;
  disconnect(): void;
  call(command: string, args: Key[]): Promise<unknown>;
  sendCommand(command: Command, stream?: unknown): unknown;
  multi(): Pipeline;
}

interface Cluster extends Commander {
  slots: (string[] | undefined)[];
  nodes(): Redis[];
  refreshSlotsCache(): void;
  natMapper(address: string): Endpoint;
}

type Methods = Record<string, Method>;

const LINK_OPTIONS = {
  lazyConnect: true,
  retryStrategy: null,
  reconnectOnError: null,
  autoResendUnfulfilledCommands: false,
  enableOfflineQueue: false,
  enableAutoPipelining: false,
  maintNotifications: 'disabled',
  scripts: undefined,
};

const addressText = ({ host, port }: Endpoint): string => `${host}:${port}`;

function unwrapReplies(results: [Error | null, unknown?][] | null): unknown[] | null {
  return results === null ? null : results.map((result) => result[0] ?? result[1]);
}

/** A bare EXECABORT says nothing; the command that was refused while queueing does. */
function throwFirstRefusal(error: Error & { previousErrors?: Error[] }): never {
  throw error.previousErrors?.[0] ?? error;
}

function sendAsReadOnly(script: Command): void {
  const { reject } = script;
  let { name } = script;
  // A command of `defineCommand` changes its own name while it is written.
  Object.defineProperty(script, 'name', {
    get: () => readOnlyFormOf(name) ?? name,
    set(newName: string) {
      name = newName;
    },
  });
  script.reject = (error: Error): void => reject.call(script, explainScriptFailure(error));
}

/** Every method, pipeline and scan stream sends through the `sendCommand` of the object that it was called on. */
function readOnlyView(redis: Redis): Redis {
  const view: Redis = Object.create(redis);
  view.sendCommand = (command: Command, stream?: unknown): unknown => {
    checkIsRead(command.name, command.args);
    if (readOnlyFormOf(command.name)) sendAsReadOnly(command);
    return redis.sendCommand(command, stream);
  };
  return view;
}

class IoredisDraft implements Draft {
  readonly multi: Pipeline;
  private readonly exec: Pipeline['exec'];
  private readonly sendCommand: Pipeline['sendCommand'];

  constructor(
    redis: Redis,
    readonly conn: Redis,
  ) {
    this.multi = redis.multi();
    this.exec = this.multi.exec;
    this.sendCommand = this.multi.sendCommand;
    this.multi.exec = refuseExec;
    this.multi.execBuffer = refuseExec;
  }

  isView(value: object): boolean {
    return value === this.conn;
  }

  invoke(method: Method, target: object, args: unknown[]): unknown {
    return method.apply(target, args);
  }

  beforePipelineRuns(value: object, check: () => void): void {
    if (!('isPipeline' in value)) return;
    const pipeline = value as unknown as Pipeline;
    const { exec } = pipeline;
    pipeline.exec = (...args): ReturnType<Pipeline['exec']> => {
      check();
      for (const command of pipeline._queue) checkIsRead(command.name, command.args);
      return exec.apply(pipeline, args);
    };
  }

  seal(): void {
    this.multi.sendCommand = refuseLateCommand;
  }

  queue(command: string, args: Key[]): void {
    this.queueingWith(this.sendCommand, () => this.multi.call(command, args));
  }

  private queueingWith<Result>(sendCommand: Pipeline['sendCommand'], work: () => Result): Result {
    const { multi } = this;
    const before = multi.sendCommand;
    multi.sendCommand = sendCommand;
    try {
      return work();
    } finally {
      multi.sendCommand = before;
    }
  }

  commit(isAtomic: boolean): Promise<unknown[] | null> {
    const { multi } = this;
    for (let index = 1; index < multi._queue.length; index++) checkCommandAllowed(multi._queue[index].name);
    // The builder takes no arguments for EXEC, which is the only command that it has still to queue.
    const sendExec = (exec: Command): unknown => {
      if (isAtomic) exec.args.push('ATOMIC');
      return this.sendCommand.call(multi, exec);
    };
    return this.queueingWith(sendExec, () => this.exec.call(multi)).then(unwrapReplies, throwFirstRefusal);
  }

  commands(): string[] {
    return this.multi._queue.slice(1, -1).map(({ name }) => name.toLowerCase());
  }

  /** ioredis writes at once, so a commit on an open link has always left. */
  wasNotSent(): boolean {
    return false;
  }
}

class IoredisLink extends Link {
  private readonly scripts = new Map<string, CustomScript>();
  private readonly conn: Redis;
  private firstError: Error | undefined;

  constructor(private readonly redis: Redis) {
    super();
    this.conn = readOnlyView(redis);
    redis.on('error', (error: Error) => {
      this.firstError ??= error;
    });
  }

  get isOpen(): boolean {
    return this.redis.status === 'ready' && this.redis.stream!.writable;
  }

  async connect(): Promise<void> {
    // The real cause comes as an event. After a failed SELECT, ioredis even carries on in database 0.
    await this.redis.connect().catch((error: Error) => {
      this.firstError ??= error;
    });
    if (this.firstError) throw this.firstError;
  }

  close(): void {
    if (this.redis.status !== 'end') this.redis.disconnect();
  }

  send(command: string, args: Key[]): Promise<unknown> {
    return this.redis.call(command, args);
  }

  keyArgument(key: Key): Key {
    return key;
  }

  draft(client: Commander): Draft {
    for (const name of client.addedBuiltinSet) {
      if (!this.redis.addedBuiltinSet.has(name)) this.redis.addBuiltinCommand(name);
    }
    for (const name in client.scriptsSet) {
      if (this.scripts.get(name) !== client.scriptsSet[name]) this.defineAsEval(name, client.scriptsSet[name]);
    }
    return new IoredisDraft(this.redis, this.conn);
  }

  /** Copies a `defineCommand` script. ioredis would queue its SHA, which fails in mid-transaction after a flush. */
  private defineAsEval(name: string, script: CustomScript): void {
    const head = script.numberOfKeys === null ? [script.lua] : [script.lua, script.numberOfKeys];
    this.scripts.set(name, script);
    this.redis.addBuiltinCommand(name);
    for (const suffix of ['', 'Buffer']) {
      (this.redis as unknown as Methods)[name + suffix] = function (this: Methods, ...args: unknown[]): unknown {
        return this[`eval${suffix}`](head, ...args);
      };
    }
  }

  protected keepProcessAlive(isBusy: boolean): void {
    // A custom Connector may supply a stream that is not a socket.
    if (isBusy) this.redis.stream?.ref?.();
    else this.redis.stream?.unref?.();
  }
}

abstract class IoredisDriver<C extends Commander> {
  constructor(protected readonly client: C) {}

  get isCluster(): boolean {
    return this.client.isCluster;
  }

  get keyPrefix(): Key | undefined {
    return this.client.options.keyPrefix;
  }

  onEnd(listener: () => void): void {
    this.client.on('end', listener);
  }
}

class SingleDriver extends IoredisDriver<Redis> implements Driver {
  constructor(client: Redis) {
    super(client);
    // Most versions note the database only if the command's name is in lower case.
    const { sendCommand } = client;
    client.sendCommand = function (this: Redis, command: Command, stream?: unknown): unknown {
      if (/^select$/i.test(command.name)) command.name = 'select';
      return sendCommand.call(this, command, stream);
    };
  }

  get isClosed(): boolean {
    // ioredis 5 never reaches 'end' when it is disconnected between two attempts to reconnect.
    const { status, manuallyClosing, stream } = this.client;
    return status === 'end' || (manuallyClosing === true && !stream?.writable);
  }

  addressOf(): string {
    return String(this.client.condition?.select ?? this.client.options.db);
  }

  refresh(): void {}

  createLink(database: string): Link {
    return new IoredisLink(this.client.duplicate({ ...LINK_OPTIONS, db: Number(database) }));
  }
}

class ClusterDriver extends IoredisDriver<Cluster> implements Driver {
  get isClosed(): boolean {
    // ioredis 5 can go back from 'end' to 'close' as its last nodes go.
    const { status, manuallyClosing } = this.client;
    return status === 'end' || (manuallyClosing === true && (status === 'disconnecting' || status === 'close'));
  }

  addressOf(slot: number): string | undefined {
    return this.client.slots[slot]?.[0];
  }

  refresh(): void {
    if (this.client.status === 'wait') this.client.connect().catch(ignore);
    else if (this.client.status === 'ready') this.client.refreshSlotsCache();
  }

  createLink(address: string): Link {
    // The slot table holds addresses that natMap has translated; a redirect does not.
    const node = this.nodeAt(address) ?? this.nodeAt(addressText(this.client.natMapper(address)));
    if (!node) throw new Error(`The cluster client has no node at ${address}`);
    return new IoredisLink(node.duplicate({ ...LINK_OPTIONS, keyPrefix: this.keyPrefix, readOnly: false }));
  }

  private nodeAt(address: string): Redis | undefined {
    return this.client.nodes().find(({ options }) => addressText(options) === address);
  }
}

/** Gives undefined for anything but an ioredis client. */
export function ioredisDriver(client: object): Driver | undefined {
  if (!('scriptsSet' in client && 'duplicate' in client)) return undefined;
  return 'nodes' in client ? new ClusterDriver(client as unknown as Cluster) : new SingleDriver(client as Redis);
}
