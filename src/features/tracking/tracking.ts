import type { Client } from '../../engine/client.js';
import { type Command, FLAG } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { Change } from '../../engine/unit.js';
import { push, type Reply } from '../../protocol/reply.js';
import { Dict } from '../../store/dict.js';
import type { Bytes } from '../../support/bytes.js';
import { inMicrotask } from '../../support/microtask.js';

const INVALIDATION_CHANNEL = '__redis__:invalidate';

export interface TrackingOptions {
  /** The connection that receives the invalidations; 0 for the tracking one itself. */
  readonly redirectId: number;
  readonly mode: 'default' | 'optin' | 'optout' | 'bcast';
  readonly ignoresOwnWrites: boolean;
  readonly prefixes: readonly Bytes[];
}

/** The state of one connection that caches what it reads. */
export class Tracker {
  /** CLIENT CACHING: the next command or transaction is the exception to `optin` or `optout`. */
  makesException = false;
  isRedirectBroken = false;
  /** The request that is running, which for a script is the EVAL or FCALL. */
  args: readonly Bytes[] = [];

  constructor(
    readonly client: Client,
    readonly options: TrackingOptions,
  ) {}

  get remembersReads(): boolean {
    const { mode } = this.options;
    return mode !== 'bcast' && (mode === 'default' || this.makesException === (mode === 'optin'));
  }

  hears({ client }: Change): boolean {
    return !this.options.ignoresOwnWrites || client !== this.client;
  }
}

interface Read {
  readonly clientId: number;
  readonly keys: readonly Bytes[];
  readonly writeCount: number;
}

/** Client-side caching: tells connections when a key that they read has changed. It listens only while one tracks. */
export class Tracking {
  /** By client id. */
  readonly trackers = new Map<number, Tracker>();
  readerIdsByKey = new Dict<Set<number>>();
  private readonly broadcastTrackers = new Map<number, Tracker>();
  private readonly unsettledReads: Read[] = [];
  /** A flush, swap or reload replaces these objects. */
  private knownDatabases: readonly unknown[] = [];
  private stopListening: (() => void)[] = [];

  constructor(private readonly engine: Engine) {}

  trackerOf(client: Client): Tracker | undefined {
    return this.trackers.get(client.id);
  }

  start(client: Client, options: TrackingOptions): void {
    if (this.trackers.size === 0) this.listen();
    const tracker = new Tracker(client, options);
    this.trackers.set(client.id, tracker);
    if (options.mode === 'bcast') this.broadcastTrackers.set(client.id, tracker);
  }

  stop(client: Client): void {
    this.broadcastTrackers.delete(client.id);
    if (!this.trackers.delete(client.id) || this.trackers.size > 0) return;
    for (const stop of this.stopListening.splice(0)) stop();
    this.readerIdsByKey = new Dict();
    this.knownDatabases = [];
  }

  private listen(): void {
    const { engine } = this;
    const { dispatcher } = engine;
    this.knownDatabases = [...engine.store.databases];
    dispatcher.observeEveryCall(this, true);
    this.stopListening = [
      () => dispatcher.observeEveryCall(this, false),
      dispatcher.calling.listen((client, _command, args) => this.beforeCall(client, args)),
      dispatcher.called.listen((client, command) => this.afterCall(client, command)),
      engine.unit.changesCommitted.listen((changes) => this.invalidate(changes)),
      engine.clientReset.listen((client) => this.stop(client)),
      engine.ticked.listen(() => dispatcher.whenIdle(() => this.settle())),
    ];
  }

  private beforeCall(client: Client, args: Bytes[]): void {
    const tracker = this.trackers.get(client.id);
    if (tracker?.client === client) tracker.args = args;
  }

  private afterCall(client: Client, command: Command): void {
    const { unit } = this.engine;
    if (command.flags & FLAG.write && command.declaration.keys === undefined) unit.onCommit(() => this.settle());
    const connection = client.caller ?? client;
    const tracker = this.trackers.get(connection.id);
    if (tracker === undefined) return;
    // A read-only script counts only through the commands that it calls.
    const isRead = (command.flags & (FLAG.readonly | FLAG.noscript)) === FLAG.readonly;
    if (isRead && tracker.remembersReads) this.noteRead(tracker);
    if (client === connection && client.transaction === undefined && command.parent?.name !== 'client') {
      tracker.makesException = false;
    }
  }

  private noteRead({ client, args }: Tracker): void {
    const { unit } = this.engine;
    const keys = client.command!.findKeys(args).map(({ index }) => args[index]);
    const read = { clientId: client.id, keys, writeCount: unit.writeCount };
    if (unit.isAtomic) this.remember(read);
    else if (this.unsettledReads.push(read) === 1) unit.onEnd(() => this.settle());
  }

  private remember({ clientId, keys }: Read): void {
    for (const key of keys) {
      const readerIds = this.readerIdsByKey.get(key);
      if (readerIds === undefined) this.readerIdsByKey.append(key, new Set([clientId]));
      else readerIds.add(clientId);
    }
  }

  /** Between units: notices replaced databases, remembers the latest reads, and keeps the table within its limit. */
  private settle(): void {
    const { store, settings, platform } = this.engine;
    if (this.knownDatabases.some((db, index) => db !== store.databases[index])) {
      this.knownDatabases = [...store.databases];
      this.readerIdsByKey = new Dict();
      for (const tracker of this.trackers.values()) this.sendAfterReply(tracker, null);
    }
    for (const read of this.unsettledReads.splice(0)) this.remember(read);
    const limit = settings['tracking-table-max-keys'];
    while (limit > 0 && this.readerIdsByKey.size > limit) {
      const key = this.readerIdsByKey.keyAt(Math.floor(platform.random() * this.readerIdsByKey.size));
      for (const tracker of this.takeReaders(key)) this.sendAfterReply(tracker, [key]);
    }
  }

  private invalidate(changes: readonly Change[]): void {
    // What was read after the unit's last write is still current, and so is remembered only afterwards.
    const { writeCount } = this.engine.unit;
    for (const read of this.unsettledReads.splice(0)) {
      if (read.writeCount === writeCount) this.unsettledReads.push(read);
      else this.remember(read);
    }
    for (const change of changes) {
      for (const tracker of this.takeReaders(change.key)) {
        if (change.cause === 'eviction') this.send(tracker, [change.key]);
        else if (tracker.hears(change)) this.sendAfterReply(tracker, [change.key]);
      }
    }
    for (const tracker of this.broadcastTrackers.values()) {
      for (const prefix of tracker.options.prefixes) {
        const heard = changes.filter((change) => change.key.startsWith(prefix) && tracker.hears(change));
        if (heard.length > 0) this.sendAfterReply(tracker, [...new Set(heard.map(({ key }) => key))].sort());
      }
    }
  }

  private takeReaders(key: Bytes): Tracker[] {
    const position = this.readerIdsByKey.find(key);
    if (position < 0) return [];
    const readerIds = [...this.readerIdsByKey.valueAt(position)];
    this.readerIdsByKey.removeAt(position);
    return readerIds.flatMap((id) => this.trackers.get(id) ?? []).filter(({ options }) => options.mode !== 'bcast');
  }

  /** An invalidation that overtook the reply to its own unit would leave a stale value in the cache. */
  private sendAfterReply(tracker: Tracker, keys: Reply): void {
    inMicrotask(() => this.send(tracker, keys));
  }

  /** Null stands for all keys. A RESP2 connection can only be told as a subscriber, on behalf of another. */
  private send(tracker: Tracker, keys: Reply): void {
    const { client, options } = tracker;
    const receiver = options.redirectId === 0 ? client : this.engine.clients.get(options.redirectId);
    if (receiver === undefined) {
      tracker.isRedirectBroken = true;
      if (client.protocol === 3) client.link.send(push(['tracking-redir-broken', options.redirectId]));
    } else if (receiver.protocol === 3) receiver.link.send(push(['invalidate', keys]));
    else if (options.redirectId !== 0 && receiver.subscriptionCount > 0) {
      receiver.link.send(push(['message', INVALIDATION_CHANNEL, keys]));
    }
  }
}
