import { resolve } from 'node:path';
import { applyOptions, defaultSettings, inMemorySettings } from '../config/settings.js';
import type { WiredEngine } from '../create-engine.js';
import { watchForJumps } from '../engine/clock-jumps.js';
import type { Finding } from '../features/doctor/doctor.js';
import type { Coverage } from '../node/instance/coverage.js';
import { Instance } from '../node/instance/instance.js';
import { nodePlatform } from '../node/instance/platform.js';
import type { Endpoint, ListenOptions } from '../node/net/listeners.js';
import { inMicrotask } from '../support/microtask.js';
import { Connection } from './connection.js';
import { IDLE_LIMIT_MS, settle } from './idle.js';
import { clockOf } from './instance-clock.js';
import { LocalLink } from './local-link.js';
import { MemorySocket } from './memory-socket.js';
import { Pacer } from './pacer.js';
import type { InstanceClock, OpenOptions } from './types.js';

/** Options for ioredis's constructor. The type names nothing of ioredis, which need not be installed. */
export interface IoredisOptions {
  Connector: new (options: unknown) => never;
  retryStrategy: (attempt: number) => number | null;
}

const OPEN_OPTIONS = ['dir', 'compat', 'config', 'log', 'clock', 'clockCommand'];
const RECONNECT_DELAY_MS = 1;
/** Time for a name to be looked up, and for loopback on systems that deliver in the background. */
const IDLE_QUIET_MS = 5;

/** A Redis-compatible server inside this process. Any number can run side by side. */
export class Atomis {
  readonly clock: InstanceClock;
  /** @internal */
  readonly engine: WiredEngine;
  private readonly pacer = new Pacer();

  private constructor(private readonly instance: Instance) {
    this.engine = instance.engine;
    this.clock = clockOf(this.engine);
  }

  /**
   * Opens an instance: in memory, or with `dir`, one whose every acknowledged write is on disk.
   * @example const db = await Atomis.open({ dir: './data' });
   */
  static async open(options: OpenOptions = {}): Promise<Atomis> {
    // A misspelt `dir` would lose data without a word.
    const unknown = Object.keys(options).find((name) => !OPEN_OPTIONS.includes(name));
    if (unknown !== undefined) {
      throw new TypeError(
        `Unknown option '${unknown}': Atomis.open takes { ${OPEN_OPTIONS.join(', ')} }, with settings in config`,
      );
    }
    const { dir, compat, config = {}, log, clock, clockCommand } = options;
    if (clock !== undefined && (typeof clock !== 'function' || !Number.isFinite(clock()))) {
      throw new TypeError('clock must be a function that gives Unix milliseconds, such as () => Date.now()');
    }
    if (dir === '') throw new TypeError('dir is empty: give a folder, or leave dir out for an instance in memory');
    if (Object.keys(config).some((name) => name.toLowerCase() === 'dir')) throw new TypeError('Pass dir beside config');
    const settings = applyOptions(dir === undefined ? inMemorySettings() : defaultSettings(), {
      ...config,
      ...(compat !== undefined && { compat }),
    });
    if (dir !== undefined) settings.dir = resolve(dir);
    // The caller's code may use the instance, so it never runs in the middle of a command.
    const platform = nodePlatform((level, message) => log && inMicrotask(() => log(level, message)));
    if (clock) Object.assign(platform, { nowMs: () => Math.floor(clock()), timeMayJump: true });
    const instance = await Instance.open(platform, settings);
    if (clock) watchForJumps(instance.engine);
    instance.engine.clock.obeysClients = clockCommand === true;
    return new Atomis(instance);
  }

  /** A new connection, with no socket. */
  connect(): Connection {
    this.assertOpen();
    return new Connection(new LocalLink(this.engine, this.pacer));
  }

  /** Accepts clients on a port, by default a free one on loopback, or on a Unix socket. It may be called again. */
  async listen(options: ListenOptions = {}): Promise<Endpoint> {
    this.assertOpen();
    return this.instance.listeners.listen(options);
  }

  /**
   * Attaches ioredis with no port. Its clients stop reconnecting once this instance is closed.
   * @example const redis = new Redis(db.ioredisOptions());
   */
  ioredisOptions(): IoredisOptions {
    const open = (): MemorySocket => {
      this.assertOpen();
      return new MemorySocket(this.engine, this.pacer);
    };
    class Connector {
      private socket: MemorySocket | undefined;

      async connect(): Promise<MemorySocket> {
        this.socket = open();
        return this.socket;
      }

      check(): boolean {
        return true;
      }

      disconnect(): void {
        this.socket?.end();
      }
    }
    return {
      Connector: Connector as unknown as IoredisOptions['Connector'],
      retryStrategy: () => (this.engine.isClosed ? null : RECONNECT_DELAY_MS),
    };
  }

  /**
   * Waits until the clients in this process have connected, and all that they sent is answered or blocked.
   * @example const popped = redis.blpop('jobs', 30); await db.idle(); db.clock.advance(31_000);
   */
  async idle(): Promise<void> {
    if (await settle(this.engine, IDLE_QUIET_MS)) return;
    throw new Error(`The instance is not idle after ${IDLE_LIMIT_MS} ms: a client keeps sending, or a script runs on`);
  }

  /** The pitfalls seen so far, which ATOMIS DOCTOR also reports. */
  findings(): Finding[] {
    return this.engine.doctor.findings();
  }

  /**
   * Listens for pitfalls, which arrive before the reply to the command that caused them. While anybody listens,
   * every transaction and script is checked, and not only a sample. Gives the function that stops listening.
   */
  onFinding(listener: (finding: Finding) => void): () => void {
    return this.engine.doctor.found.listen((finding) => inMicrotask(() => listener(finding)));
  }

  /** Has `coverage` count what scripts and libraries run from now on. Those that are loaded are compiled again. */
  cover(coverage: Coverage): void {
    this.assertOpen();
    coverage.watch(this.engine);
  }

  /** Ends all connections, and with a `dir`, waits until everything is on disk. */
  close(): Promise<void> {
    return this.instance.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private assertOpen(): void {
    if (this.engine.isClosed) throw new Error('The Atomis instance is closed');
  }
}
