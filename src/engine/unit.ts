import type { Reply } from '../protocol/reply.js';
import type { Database } from '../store/database.js';
import type { StoreHost } from '../store/store.js';
import { UndoLog } from '../store/undo-log.js';
import type { Bytes } from '../support/bytes.js';
import { Signal } from '../support/signal.js';
import type { Client } from './client.js';
import { type Command, isPending, type Outcome, SUSPENDED } from './command.js';
import type { Engine } from './engine.js';

export const TO_AOF = 1;
export const TO_REPLICAS = 2;
export const TO_ALL: number = TO_AOF | TO_REPLICAS;

export type EventClass =
  'generic' | 'string' | 'list' | 'set' | 'hash' | 'zset' | 'stream' | 'expired' | 'evicted' | 'miss' | 'new';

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

/** A command that repeats a write exactly, whenever and wherever it runs. */
export interface Effect {
  readonly dbIndex: number;
  readonly args: readonly Bytes[];
  readonly targets: number;
}

export interface Savepoint {
  readonly undoSteps: number;
  readonly changes: number;
  readonly effects: number;
  readonly actions: number;
  readonly writeCount: number;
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
  readonly effectsCommitted = new Signal<[readonly Effect[]]>();
  /** Turns events into notifications; unset while those are off. */
  onEvent: ((dbIndex: number, key: Bytes, eventClass: EventClass, event: string) => void) | undefined = undefined;

  /** Writes since the instance opened, less those rolled back. */
  writeCount = 0;
  /** The SHA or function name of the script that is running. */
  script: string | undefined = undefined;

  private continuation: (() => Outcome) | undefined = undefined;
  private timeMs = UNREAD;
  private changes: Change[] = [];
  private effects: Effect[] = [];
  private actions: (() => void)[] = [];
  private readonly undoLog = new UndoLog();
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

  /** A long script has let the event loop turn. Until its unit ends, nothing else may touch the store. */
  get isSuspended(): boolean {
    return this.continuation !== undefined;
  }

  begin(isTrusted: boolean): void {
    this.timeMs = UNREAD;
    this.engine.store.ignoresExpiry = isTrusted;
  }

  commit(): void {
    if (this.effects.length > 0) {
      const { effects } = this;
      this.effects = [];
      this.effectsCommitted.emit(effects);
    }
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
    if (this.effectsCommitted.isHeard && targets !== 0) this.effects.push({ dbIndex, args, targets });
  }

  /** Runs the action at the commit, in order, and never if it is rolled back. */
  onCommit(action: () => void): void {
    this.actions.push(action);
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

  /** Starts recording inverses. Each savepoint ends in one `release` or `rollBack`, innermost first. */
  savepoint(): Savepoint {
    this.savepointCount++;
    this.engine.store.undo = this.undoLog;
    return {
      undoSteps: this.undoLog.length,
      changes: this.changes.length,
      effects: this.effects.length,
      actions: this.actions.length,
      writeCount: this.writeCount,
    };
  }

  release(): void {
    const isOutermost = --this.savepointCount === 0;
    if (isOutermost) this.undoLog.clear();
    this.engine.store.undo = isOutermost ? undefined : this.undoLog;
  }

  rollBack(savepoint: Savepoint): void {
    this.engine.store.undo = undefined;
    this.undoLog.undoTo(savepoint.undoSteps);
    this.changes.length = savepoint.changes;
    this.effects.length = savepoint.effects;
    this.actions.length = savepoint.actions;
    this.writeCount = savepoint.writeCount;
    this.engine.stats.rollbacks++;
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
}
