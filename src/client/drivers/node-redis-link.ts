import type { EventEmitter } from 'node:events';
import { ignore, reasonOf } from '../../support/async.js';
import { checkCommandAllowed, isKey, refuseExec, refuseLateCommand } from '../checks.js';
import { checkIsRead, readOnlyFormOf, rethrowScriptFailure } from '../reads.js';
import type { Key } from '../types.js';
import { type Draft, Link, type Method, withPrefix } from './driver.js';

// The parts of node-redis 5 and 6 that are used here.
export interface QueuedCommand {
  args: Key[];
}

interface Multi {
  addCommand(args: Key[]): unknown;
  exec(): Promise<unknown[] | null>;
}

type Execute = (commands: QueuedCommand[]) => Promise<unknown[]>;

export interface Commander extends EventEmitter {
  /** The client behind a view such as `withTypeMapping` gives. */
  _self: this;
  _keyPrefix: Key | undefined;
  _commandOptions: { typeMapping?: object } | undefined;
  isOpen: boolean;
}

export interface NodeRedisClient extends Commander {
  isReady: boolean;
  options: { socket?: object; database?: number };
  Multi: new (exec: Execute, execAsPipeline: Execute, typeMapping?: object, keyPrefix?: Key) => Multi;
  _executePipeline: Execute;
  duplicate(options: object): NodeRedisClient;
  withCommandOptions(options: object): NodeRedisClient;
  sendCommand(args: Key[], options?: object): Promise<unknown>;
  connect(): Promise<unknown>;
  destroy(): void;
  ref(): void;
  unref(): void;
}

export const PLAIN_REPLIES = { typeMapping: {} };
/** A transaction must not be sent in part. */
const NEVER_DROPPED = { asap: false, abortSignal: undefined, timeout: undefined, rejectInFlight: false };
const MULTI = { args: ['MULTI'] };
/** Stands for EXEC's nil reply while it passes through the builder, which expects an array. */
const CONFLICT = Symbol('conflict');

function repliesOfFailure(error: unknown): unknown[] | null {
  if (error === CONFLICT) return null;
  if (error instanceof Error && 'errorIndexes' in error && 'replies' in error) return error.replies as unknown[];
  throw error;
}

/** Before 6.3, `destroy` throws if the socket has closed by itself. */
function destroy(connection: NodeRedisClient): void {
  const wasOpen = connection.isOpen;
  try {
    connection.destroy();
  } catch (error) {
    if (wasOpen) throw error;
  }
}

/** In early versions, `destroy` misses a socket that is still connecting, which then stays open. */
export function destroyOnceConnected(connection: NodeRedisClient): void {
  connection.unref();
  for (const event of ['connect', 'error']) connection.once(event, () => destroy(connection));
}

/** Stands in the connection's `sendCommand`, where the commands of all its views, modules and scripts end up. */
class ReadGate {
  /** The way past the gate, for the library's own commands. */
  readonly send: NodeRedisClient['sendCommand'];
  private refusal: unknown;

  constructor(connection: NodeRedisClient) {
    const { sendCommand } = connection;
    const gate = this;
    this.send = sendCommand.bind(connection);
    connection.sendCommand = function (this: NodeRedisClient, request: Key[], options?: object): Promise<unknown> {
      const args = request.slice(1);
      gate.check(String(request[0]), args);
      const readOnlyForm = readOnlyFormOf(String(request[0]));
      if (!readOnlyForm) return sendCommand.call(this, request, options);
      return sendCommand.call(this, [readOnlyForm, ...args], options).catch(rethrowScriptFailure);
    };
  }

  private check(command: string, args: Key[]): void {
    try {
      checkIsRead(command, args);
    } catch (error) {
      this.refusal = error;
      throw error;
    }
  }

  /** The methods are async, so they turn a refusal into a rejection that the callback might never look at. */
  invoke(method: Method, target: object, args: unknown[]): unknown {
    this.refusal = undefined;
    const result = method.apply(target, args);
    if (this.refusal === undefined) return result;
    Promise.resolve(result).catch(ignore);
    throw this.refusal;
  }
}

class NodeRedisDraft implements Draft {
  readonly multi: Multi;
  private exec: Key[] | undefined;
  private queued: QueuedCommand[] = [];

  constructor(
    readonly conn: NodeRedisClient,
    private readonly committer: NodeRedisClient,
    private readonly gate: ReadGate,
    private readonly lost: AbortSignal,
  ) {
    const send: Execute = (commands) => this.send(commands);
    this.multi = new conn.Multi(send, refuseExec, conn._commandOptions?.typeMapping, conn._keyPrefix);
  }

  /** Views with other command options, and the namespaces of modules, both lead back through `_self`. */
  isView(value: object): boolean {
    return (value as Partial<NodeRedisClient>)._self?._self === this.conn._self;
  }

  invoke(method: Method, target: object, args: unknown[]): unknown {
    return this.gate.invoke(method, target, args);
  }

  seal(): void {
    const methods = this.multi as unknown as Record<string, unknown>;
    methods.addCommand = methods.sendCommand = methods.select = methods.SELECT = refuseLateCommand;
    // Every other command goes through `addCommand`, but for the client's own scripts.
    for (const name in (this.conn.options as { scripts?: object }).scripts) methods[name] = refuseLateCommand;
  }

  queue(command: string, args: Key[]): void {
    Object.getPrototypeOf(this.multi).addCommand.call(this.multi, [command as Key].concat(args));
  }

  commit(isAtomic: boolean): Promise<unknown[] | null> {
    this.exec = isAtomic ? ['EXEC', 'ATOMIC'] : ['EXEC'];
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
    return this.exchange(commands, this.exec);
  }

  /** EXEC leaves in the same write as the rest, but outside their pipeline, which only later versions can abort. */
  private async exchange(commands: QueuedCommand[], exec: Key[]): Promise<unknown[]> {
    const { committer } = this;
    const [queueing, execution] = await Promise.allSettled([
      committer._executePipeline([MULTI, ...commands]),
      this.gate.send(exec, { ...committer._commandOptions, abortSignal: this.lost }),
    ]);
    if (execution.status === 'rejected') {
      // A bare EXECABORT says nothing; the command that was refused while queueing does.
      throw queueing.status === 'rejected' && !this.wasNotSent(execution.reason) ? queueing.reason : execution.reason;
    }
    if (execution.value === null) throw CONFLICT;
    return execution.value as unknown[];
  }

  commands(): string[] {
    return this.queued.map(({ args }) => String(args[0]).toLowerCase());
  }

  wasNotSent(error: unknown): boolean {
    return reasonOf(error) === 'The command was aborted';
  }
}

export class NodeRedisLink extends Link {
  private readonly connection: NodeRedisClient;
  /** Aborted when the socket dies. node-redis writes on the next turn, and an abort reaches only unwritten commands. */
  private readonly lost = new AbortController();
  private readonly gate: ReadGate;
  private isConnecting = false;
  private view: { options: object | undefined; conn: NodeRedisClient; committer: NodeRedisClient } | undefined;

  constructor(template: NodeRedisClient, owner: Commander, overrides: object) {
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
    this.gate = new ReadGate(this.connection);
    this.connection.on('connect', () => {
      this.isConnecting = false;
    });
    this.connection.on('error', () => {
      this.isConnecting = false;
      if (!this.isOpen) this.lost.abort();
    });
  }

  get isOpen(): boolean {
    return this.connection.isOpen && this.connection.isReady;
  }

  async connect(): Promise<void> {
    this.isConnecting = true;
    await this.connection.connect();
  }

  close(): void {
    if (this.isConnecting) destroyOnceConnected(this.connection);
    else destroy(this.connection);
  }

  send(command: string, args: Key[]): Promise<unknown> {
    return this.gate.send([command as Key].concat(args), PLAIN_REPLIES);
  }

  keyArgument(key: Key): Key {
    return withPrefix(this.connection._keyPrefix, key);
  }

  draft(client: Commander): Draft {
    const options = client._commandOptions;
    if (!this.view || this.view.options !== options) {
      const conn = this.connection.withCommandOptions({ ...options, asap: false });
      const committer = conn.withCommandOptions({ ...options, ...NEVER_DROPPED });
      this.view = { options, conn, committer };
    }
    return new NodeRedisDraft(this.view.conn, this.view.committer, this.gate, this.lost.signal);
  }

  protected keepProcessAlive(isBusy: boolean): void {
    if (isBusy) this.connection.ref();
    else this.connection.unref();
  }
}
