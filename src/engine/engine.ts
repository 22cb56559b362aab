import type { Settings } from '../config/settings.js';
import type { ErrorReply } from '../protocol/reply.js';
import { Store } from '../store/store.js';
import type { Bytes } from '../support/bytes.js';
import { Signal } from '../support/signal.js';
import { ActiveExpiry } from './active-expiry.js';
import { Barrier } from './barrier.js';
import { Blocking } from './blocking.js';
import { Client, type ClientKind, type Link } from './client.js';
import { Clock } from './clock.js';
import type { Command } from './command.js';
import type { CommandTable } from './command-table.js';
import type { Compat } from './compat.js';
import { Dispatcher } from './dispatcher.js';
import { Guards } from './guards.js';
import { MemoryWatch } from './memory-watch.js';
import { Pause } from './pause.js';
import { type Cancel, LOG_LEVELS, type LogLevel, type Platform } from './platform.js';
import type { Ports } from './ports.js';
import { Stats } from './stats.js';
import { endTransaction } from './transaction.js';
import { Unit } from './unit.js';
import { Watches } from './watches.js';

const TICK_MS = 100;

/** One instance: its data, its connections, and the parts that run commands. It knows no socket, file or data command. */
export class Engine {
  readonly compat: Compat;
  readonly clock: Clock;
  readonly unit = new Unit(this);
  readonly store: Store;
  readonly dispatcher = new Dispatcher(this);
  readonly guards = new Guards();
  readonly watches = new Watches(this);
  readonly blocking = new Blocking(this);
  readonly memory = new MemoryWatch(this);
  readonly barrier = new Barrier();
  readonly activeExpiry = new ActiveExpiry(this);
  readonly clients = new Map<number, Client>();
  readonly ports: Ports = {};
  stats: Stats;
  /** The clock at the last tick: enough for idle times, and free to read. */
  coarseNowMs = 0;
  isClosed = false;
  /** Whether a new connection must authenticate before anything else. */
  requiresAuth = false;

  /** Ten times a second, also while a unit is suspended. */
  readonly ticked = new Signal();
  readonly clientOpened = new Signal<[Client]>();
  /** RESET, and also just before `clientClosed`: features drop what they hold for the client. */
  readonly clientReset = new Signal<[Client]>();
  readonly clientClosed = new Signal<[Client]>();
  /** After CONFIG SET. A listener that cannot apply a value throws an Error, and the old values are put back. */
  readonly settingsChanged = new Signal<[names: ReadonlySet<keyof Settings>]>();
  /** A client wrote, outside MULTI, a key that it watches. */
  readonly wroteWatchedKey = new Signal<[client: Client, command: Command | undefined, key: Bytes]>();
  /** An EXEC kept its writes although a command in it failed. */
  readonly halfApplied = new Signal<[client: Client, command: Command, position: number, failure: ErrorReply]>();
  readonly closed = new Signal();
  readonly pause = new Pause(this);

  private readonly expiryHolders = new Set<string>();
  private nextClientId = 1;
  private cancelTick: Cancel | undefined = undefined;

  constructor(
    readonly platform: Platform,
    readonly commands: CommandTable,
    readonly settings: Settings,
  ) {
    this.compat = commands.compat;
    this.clock = new Clock(platform);
    this.store = new Store(this.unit, settings.databases, () => platform.random());
    this.store.account.onGrowth = this.memory.noteTaken;
    this.stats = new Stats(commands.size);
    this.readClock();
    this.scheduleTick();
  }

  connect(link: Link, kind: ClientKind = 'normal'): Client {
    const client = new Client(this, this.nextClientId++, link, kind);
    this.clients.set(client.id, client);
    this.stats.connectionsReceived++;
    this.clientOpened.emit(client);
    return client;
  }

  /** Puts a client back in the state of a new connection. */
  reset(client: Client): void {
    endTransaction(client);
    this.clientReset.emit(client);
    client.dbIndex = 0;
    client.protocol = 2;
    client.name = '';
    client.replyMode = 'on';
    client.isReadOnly = false;
    if (this.compat.has('redis-7.2')) client.isUnevictable = false;
  }

  /** Called by a link whose connection has ended. To end a connection, close its link. */
  disconnect(client: Client): void {
    if (client.isClosed) return;
    client.isClosed = true;
    this.clients.delete(client.id);
    this.blocking.cancel(client);
    this.dispatcher.forget(client);
    // A suspended unit of this client still runs to its end, with its database, user and queue.
    this.dispatcher.whenIdle(() => {
      endTransaction(client);
      this.clientReset.emit(client);
      this.clientClosed.emit(client);
    });
  }

  /** While any holder asks for it, an expired key looks absent but is not deleted. */
  holdExpiry(holder: 'pause' | 'replica', isHeld: boolean): void {
    if (isHeld) this.expiryHolders.add(holder);
    else this.expiryHolders.delete(holder);
    this.store.deletesExpired = this.expiryHolders.size === 0;
  }

  log(level: LogLevel, message: string): void {
    const { loglevel } = this.settings;
    if (loglevel !== 'nothing' && LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(loglevel))
      this.platform.log(level, message);
  }

  /** Brings what follows the clock coarsely up to date. */
  readClock(): void {
    this.coarseNowMs = this.clock.nowMs();
    this.store.recency.setTime(this.coarseNowMs);
  }

  /** A suspended unit is abandoned, and never commits. */
  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.cancelTick?.();
    for (const client of [...this.clients.values()]) client.link.close();
    this.closed.emit();
  }

  private scheduleTick(): void {
    this.cancelTick = this.platform.setTimer(() => this.tick(), TICK_MS, false);
  }

  private tick(): void {
    this.scheduleTick();
    this.readClock();
    this.activeExpiry.run();
    this.memory.tick();
    this.ticked.emit();
  }
}
