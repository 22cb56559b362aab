import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { type Bytes, bytesFromText } from '../../support/bytes.js';
import { patch } from './patch.js';

/** Where a client's commands go: a stream of its own making, a port, or the path of a Unix socket. */
export interface Destination {
  readonly stream?: object;
  readonly port?: number;
  readonly path?: string;
}

/** One request of a client library, caught before it is written. */
export interface Call {
  readonly client: object;
  /** Of its first command. For labels alone: binary arguments are not exact. */
  readonly args: Bytes[];
  /** The client gathers commands from several callers before this point. */
  readonly isGathered?: boolean;
  /** Undefined until the client has finished its handshake. */
  destination(): Destination | undefined;
  /** Hands it to the client. `onAnswered` is called before the caller goes on. */
  send(onAnswered: () => void): void;
}

/** Gives false to leave the call alone, and otherwise sends it, now or later. */
export type Intercept = (call: Call) => boolean;

interface IoredisCommand {
  name: string;
  args: unknown[];
  promise: Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

interface Ioredis {
  status: string;
  stream: Socket;
  options: { path?: string; enableAutoPipelining?: boolean };
  sendCommand(command: IoredisCommand, stream?: unknown): unknown;
}

type NodeRedisMethod = (this: NodeRedis, first: unknown[], ...rest: unknown[]) => Promise<unknown>;

interface NodeRedis extends Record<(typeof NODE_REDIS_METHODS)[number], NodeRedisMethod> {
  _self: NodeRedis;
  isReady: boolean;
  options?: { url?: string; socket?: Destination };
}

const IOREDIS_FILE = /[\\/](?:ioredis|iovalkey)[^\\/]*[\\/]built[\\/](?:Redis|redis[\\/]index)\.js$/;
const NODE_REDIS_FILE = /[\\/]@redis[\\/]client[\\/]dist[\\/]lib[\\/]client[\\/]index\.js$/;
const NODE_REDIS_METHODS = ['sendCommand', '_executePipeline', '_executeMulti'] as const;
const DEFAULT_PORT = 6379;

const toArgs = (words: readonly unknown[]): Bytes[] => words.map((word) => bytesFromText(String(word)));

function hookIoredis(prototype: Ioredis, intercept: Intercept): (() => void)[] {
  // A command comes by again when it leaves the offline queue, or is sent again after a reconnect.
  const seen = new WeakSet<IoredisCommand>();
  const wrap = (inner: Ioredis['sendCommand']): Ioredis['sendCommand'] =>
    function (this: Ioredis, command, stream) {
      if (seen.has(command)) return inner.call(this, command, stream);
      seen.add(command);
      const isTaken = intercept({
        client: this,
        args: toArgs([command.name, ...command.args]),
        isGathered: this.options.enableAutoPipelining,
        destination: () =>
          this.status === 'ready'
            ? { stream: this.stream, port: this.stream.remotePort, path: this.options.path }
            : undefined,
        send: (onAnswered) => {
          // Not its promise, which for a script also covers the second try after NOSCRIPT.
          for (const name of ['resolve', 'reject'] as const) {
            const settle = command[name];
            command[name] = (result): void => {
              onAnswered();
              settle.call(command, result);
            };
          }
          inner.call(this, command, stream);
        },
      });
      return isTaken ? command.promise : inner.call(this, command, stream);
    };
  return [patch(prototype, 'sendCommand', wrap)];
}

function destinationOf({ isReady, options }: NodeRedis): Destination | undefined {
  if (!isReady) return undefined;
  const port = options?.socket?.port ?? (options?.url && new URL(options.url).port);
  return { port: Number(port || DEFAULT_PORT), path: options?.socket?.path };
}

function hookNodeRedis(prototype: NodeRedis, intercept: Intercept): (() => void)[] {
  const wrap = (inner: NodeRedisMethod): NodeRedisMethod =>
    function (first, ...rest) {
      const client = this._self;
      const words = (first[0] as { args?: unknown[] } | undefined)?.args ?? first;
      return new Promise((resolve, reject) => {
        const send = (onAnswered: () => void): void => {
          inner
            .call(this, first, ...rest)
            .finally(onAnswered)
            .then(resolve, reject);
        };
        const call = { client, args: toArgs(words), destination: () => destinationOf(client), send };
        if (words.length === 0 || !intercept(call)) resolve(inner.call(this, first, ...rest));
      });
    };
  // Before version 5, a client has none of the parts that this needs.
  return NODE_REDIS_METHODS.every((name) => name in prototype)
    ? NODE_REDIS_METHODS.map((name) => patch(prototype, name, wrap))
    : [];
}

/** Catches the requests of every copy of ioredis and node-redis that is loaded, until `close`. */
export class ClientHooks {
  private readonly undoByFile = new Map<string, (() => void)[]>();
  private readonly modules = createRequire(process.execPath).cache;

  constructor(private readonly intercept: Intercept) {}

  /** Call it again when more may have been loaded. */
  install(): void {
    for (const file of Object.keys(this.modules)) {
      const hook = IOREDIS_FILE.test(file) ? hookIoredis : NODE_REDIS_FILE.test(file) && hookNodeRedis;
      const prototype = hook && !this.undoByFile.has(file) && this.modules[file]?.exports.default?.prototype;
      if (hook && prototype) this.undoByFile.set(file, hook(prototype, this.intercept));
    }
  }

  close(): void {
    for (const undo of [...this.undoByFile.values()].flat()) undo();
  }
}
