import type { Reply } from '../protocol/reply.js';
import type { Database } from '../store/database.js';
import type { StoreHost } from '../store/store.js';
import { UndoLog } from '../store/undo-log.js';
import type { Bytes } from '../support/bytes.js';
import { Signal } from '../support/signal.js';
import type { Client } from './client.js';
import { type Command, isPending, type Outcome, SUSPENDED } from './command.js';
import { type Effect, Effects } from './effects.js';
import type { Engine } from './engine.js';
import { hasRoomToDeliver } from './room.js';

export const TO_AOF = 1;
export const TO_REPLICAS = 2;
export const TO_ALL: number = TO_AOF | TO_REPLICAS;

export type EventClass =
  | 'generic'
  | 'string'
  | 'list'
  | 'set'
  | 'hash'
  | 'zset'
  | 'stream'
  | 'expired'
  | 'evicted'
  | 'miss'
  | 'new'
  | 'overwritten'
  | 'type_changed';

/** `swap` is a key that SWAPDB brought in, and `flush` one that it or a flush only took away. */
export type ChangeCause = 'write' | 'expiry' | 'eviction' | 'flush' | 'swap';

/** A key that a unit touched. */
export interface Change {
  readonly dbIndex: number;
  readonly key: Bytes;
  readonly cause: ChangeCause;
  /** The connection, command and script that did it; none for an expiry or eviction. */
  readonly client: Client | undefined;
  readonly command: Command | undefined;
  readonly script: string | undefined;
}

export class Savepoint {
  undoSteps = 0;
  changes = 0;
  effects = 0;
  actions = 0;
  writeCount = 0;
}

const UNREAD = -1;

/**
 * The unit of work in progress: a command, an EXEC or a script. What it does to the outside world is collected
 * here, only while somebody listens, and happens at its one commit. An instance reuses one object.
 */
export class Unit implements StoreHost {
  /** The keys of each commit that touched some. */
  readonly changesCommitted = new Signal<[readonly Change[]]>();
  /** The effects of each commit that had some. Several effects must be applied together or not at all. */
  readonly effectsCommitted = new Signal<[Iterable<Effect>]>();
  /** Turns events into notifications; unset while those are off. */
  onEvent: ((dbIndex: number, key: Bytes, eventClass: EventClass, event: string) => void) | undefined = undefined;

  /** Writes since the instance opened, less those rolled back. */
  writeCount = 0;
  /** The SHA or function name of the script that is running. */
  script: string | undefined = undefined;

  /** The connection that it works for; none for the server's own work. */
  author: Client | undefined = undefined;
  /** Where the last write ends in the replicas' stream. */
  streamOffset = 0;
  /** Set beside `suspend`, so that the unit goes on only once this has resolved. */
  awaited: Promise<void> | undefined = undefined;

  /** The script or EXEC in progress must stop, and will leave nothing. */
  isOutOfMemory = false;
  /** It has taken enough memory for a measurement, so its reply may be large too. */
  isLarge = false;

  private continuation: (() => Outcome) | undefined = undefined;
  private timeMs = UNREAD;
  private changes: Change[] = [];
  private readonly effects = new Effects((byteCount) => this.engine.memory.noteTaken(byteCount));
  private actions: (() => void)[] = [];
  private readonly lastingActions = new WeakSet<() => void>();
  private readonly undoLog = new UndoLog((byteCount) => this.engine.memory.noteTaken(byteCount));
  /** The scripts and transactions in progress, and where the outermost began. */
  private depth = 0;
  private readonly start = new Savepoint();
  private savepointCount = 0;

  constructor(private readonly engine: Engine) {}

  /** Read from the clock when it is first needed, and then fixed, so no key expires in the middle of a unit. */
  get nowMs(): number {
    if (this.timeMs === UNREAD) this.timeMs = this.engine.clock.nowMs();
    return this.timeMs;
  }

  get isAtomic(): boolean {
    return this.savepointCount > 0;
  }

  get packedEffectBytes(): number {
    return this.effects.packedBytes;
  }

  /** A long script has let the event loop turn. Until its unit ends, nothing else may touch the store. */
  get isSuspended(): boolean {
    return this.continuation !== undefined;
  }

  begin(isTrusted: boolean, author?: Client): void {
    this.author = author;
    this.timeMs = UNREAD;
    this.engine.store.ignoresExpiry = isTrusted;
  }

  commit(): void {
    if (this.effects.length > 0) this.effectsCommitted.emit(this.effects.take());
    if (this.author !== undefined) this.author.seenOffset = this.streamOffset;
    if (this.changes.length > 0) {
      const { changes, engine } = this;
      this.changes = [];
      engine.watches.trip(changes);
      engine.blocking.noteReady(changes);
      this.changesCommitted.emit(changes);
    }
    if (this.actions.length > 0) {
      const { actions } = this;
      this.actions = [];
      for (const action of actions) action();
    }
  }

  touch(dbIndex: number, key: Bytes, cause: ChangeCause, by: Client | undefined): void {
    const { watches, blocking } = this.engine;
    if (!(watches.keys.has(dbIndex, key) || blocking.keys.has(dbIndex, key) || this.changesCommitted.isHeard)) return;
    this.changes.push({
      dbIndex,
      key,
      cause,
      client: by?.caller ?? by,
      command: by?.command,
      script: by && this.script,
    });
  }

  addEffect(dbIndex: number, args: readonly Bytes[], targets: number): void {
    if (this.effectsCommitted.isHeard && targets !== 0) this.effects.add({ dbIndex, args, targets });
  }

  /** Runs the action at the commit, in order, and never if it is rolled back. */
  onCommit(action: () => void): void {
    this.actions.push(action);
  }

  /** `onCommit` for what follows from something that no rollback undoes, such as a new setting. It always runs. */
  onEnd(action: () => void): void {
    this.lastingActions.add(action);
    this.onCommit(action);
  }

  /** Reports a key that the server itself removed. */
  removed(db: Database, key: Bytes, cause: 'expiry' | 'eviction'): void {
    const event = cause === 'expiry' ? 'expired' : 'evicted';
    this.touch(db.index, key, cause, undefined);
    this.addEffect(db.index, ['DEL', key], TO_ALL);
    this.onEvent?.(db.index, key, event, event);
  }

  onExpired(db: Database, key: Bytes): void {
    this.engine.stats.expiredKeys++;
    this.removed(db, key, 'expiry');
  }

  onCreated(db: Database, key: Bytes): void {
    this.onEvent?.(db.index, key, 'new', 'new');
  }

  /** Starts a script or a transaction. It records inverses until its `leave`, in case memory runs out. */
  enter(client: Client): void {
    if (this.depth++ > 0) return;
    this.isLarge = false;
    this.mark(this.start);
    // A load that fails is thrown away whole.
    if (client.kind !== 'replay') this.engine.store.undo = this.undoLog;
  }

  /** Gives false if memory ran out. The outermost script or transaction has then been rolled back. */
  leave(client: Client, reply: Reply): boolean {
    if (--this.depth > 0) return !this.isOutOfMemory;
    const fits = !this.isOutOfMemory && (!this.isLarge || hasRoomToDeliver(client, reply));
    if (!fits) {
      this.undoTo(this.start);
      this.isOutOfMemory = false;
      this.engine.memory.noteFreed();
    }
    this.stopRecording();
    return fits;
  }

  /** A command outside any script or transaction has nothing to undo: it asks for memory before it writes. */
  runOutOfMemory(): void {
    if (this.depth > 0) this.isOutOfMemory = true;
    else this.engine.memory.noteFreed();
  }

  /** Makes the unit atomic from here. Each savepoint ends in one `release` or `rollBack`, innermost first. */
  savepoint(): Savepoint {
    this.savepointCount++;
    this.engine.store.undo = this.undoLog;
    return this.mark(new Savepoint());
  }

  release(): void {
    this.savepointCount--;
    if (this.depth === 0) this.stopRecording();
  }

  rollBack(savepoint: Savepoint): void {
    // Otherwise `leave` is about to undo this and more.
    if (!this.isOutOfMemory) this.undoTo(savepoint);
    this.release();
  }

  /** Lets the event loop turn, and goes on with `continuation` afterwards. */
  suspend(continuation: () => Outcome): typeof SUSPENDED {
    this.continuation = continuation;
    return SUSPENDED;
  }

  runNextSlice(): Outcome {
    const continuation = this.continuation!;
    this.continuation = undefined;
    return continuation();
  }

  /** For the caller of a command that was just suspended: `next` gets its reply, and gives the caller's own outcome. */
  afterResuming(next: (reply: Reply) => Outcome): typeof SUSPENDED {
    const inner = this.continuation!;
    return this.suspend(() => {
      const outcome = inner();
      return isPending(outcome) ? this.afterResuming(next) : next(outcome);
    });
  }

  private mark(savepoint: Savepoint): Savepoint {
    savepoint.undoSteps = this.undoLog.length;
    savepoint.changes = this.changes.length;
    savepoint.effects = this.effects.length;
    savepoint.actions = this.actions.length;
    savepoint.writeCount = this.writeCount;
    return savepoint;
  }

  private stopRecording(): void {
    if (this.savepointCount > 0) return;
    this.undoLog.clear();
    this.engine.store.undo = undefined;
  }

  private undoTo(savepoint: Savepoint): void {
    const { store, stats } = this.engine;
    const { undo } = store;
    store.undo = undefined;
    this.undoLog.undoTo(savepoint.undoSteps);
    store.undo = undo;
    this.changes.length = savepoint.changes;
    this.effects.truncate(savepoint.effects);
    for (const action of this.actions.splice(savepoint.actions)) {
      if (this.lastingActions.has(action)) this.actions.push(action);
    }
    this.writeCount = savepoint.writeCount;
    stats.rollbacks++;
  }
}
