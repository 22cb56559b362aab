import type { ErrorReply, ProtocolVersion, Reply } from '../protocol/reply.js';
import type { Database } from '../store/database.js';
import type { Container, Value } from '../store/value.js';
import type { Bytes } from '../support/bytes.js';
import type { Wait } from './blocking.js';
import type { Change } from './changes.js';
import { type Command, FLAG, type Pending } from './command.js';
import type { Engine } from './engine.js';
import type { Introduction } from './replication.js';
import type { Transaction } from './transaction.js';
import { type EventClass, TO_ALL } from './unit.js';
import type { Abort, Watch } from './watches.js';

/** How the engine reaches a client: a socket, an embedded connection, or a replay. */
export interface Link {
  /** As in CLIENT LIST. */
  readonly address: string;
  readonly localAddress: string;
  /** A loopback or Unix socket, or a connection inside the process. */
  readonly isLocal: boolean;
  /** Received and not yet run. */
  readonly inputBytes: number;
  /** Replies not yet handed to the operating system. */
  readonly outputBytes: number;
  /** Set if replies become values on this heap, and not bytes in buffers: what each element then takes. */
  readonly decodedBytes?: number;
  /** The reply to the request that was pending. The link goes on with the next command afterwards, not in this call. */
  complete(reply: Reply): void;
  /** The request that was postponed has been tried again, and is now blocked or postponed once more. */
  onStillPending?(): void;
  /** Something that no command asked for: a message, a MONITOR line, a replication stream. */
  send(reply: Reply): void;
  /** `send`, behind the reply to a request that is running. Only a link whose replies and pushes share a stream has it. */
  sendAfterReply?(reply: Reply): void;
  /** Ends the connection after what was already sent, and after the reply to a command that is running. */
  close(): void;
}

/**
 * - `script`: the one that scripts call commands through.
 * - `primary`: this replica's connection to its primary. `replay`: reads the append-only file.
 * - `replica`: a replica's connection to this primary.
 */
export type ClientKind = 'normal' | 'script' | 'primary' | 'replay' | 'replica';

/** What a running command has told of its writes: nothing, that it repeats them itself, or other commands that do. */
export const WROTE = 1;
const REWRITTEN = 2;

export interface ScriptFailure {
  readonly script: Bytes;
  readonly reply: ErrorReply;
  /** The connection's `lastAbort` at the time. */
  readonly abortBefore: Abort | undefined;
}

/** The state of one connection, and what a handler uses to reach keys and report its writes. */
export class Client {
  name: Bytes = '';
  protocol: ProtocolVersion = 2;
  dbIndex = 0;
  userName: Bytes = 'default';
  isAuthenticated = false;
  isMonitor = false;
  isClosed = false;
  /** A replica sends a client of CLIENT CAPA REDIRECT to its primary, also for reads unless it has sent READONLY. */
  isReadOnly = false;
  takesRedirects = false;
  /** CLIENT NO-EVICT and SETINFO. They change nothing here but CLIENT LIST. */
  isUnevictable = false;
  libraryName: Bytes = '';
  libraryVersion: Bytes = '';
  readonly introduction: Introduction = {};
  /** CLIENT REPLY. `skip-next` becomes `skip` after its own command. */
  replyMode: 'on' | 'off' | 'skip-next' | 'skip' = 'on';
  /** Channels, patterns and shard channels together. */
  subscriptionCount = 0;
  readonly createdAtMs: number;
  lastActiveAtMs: number;
  requestCount = 0;
  receivedBytes = 0;
  sentBytes = 0;
  /** The command that is running, or the last one. */
  command: Command | undefined = undefined;
  /** What its request waits for. Its link runs no other meanwhile. */
  pending: Pending | undefined = undefined;
  /** Its requests are running now, called by its link or continued by the dispatcher. */
  isRunning = false;

  /** Set from MULTI until its EXEC has ended. */
  transaction: Transaction | undefined = undefined;
  watches: Watch[] = [];
  /** Why the next EXEC will fail, and why the last one did. */
  conflict: Abort | undefined = undefined;
  lastAbort: Abort | undefined = undefined;
  /** SCRIPT DEBUG, for its next EVAL. */
  debugMode: 'yes' | 'sync' | undefined = undefined;
  lastScriptFailure: ScriptFailure | undefined = undefined;
  wait: Wait | undefined = undefined;

  /** For the script client: the connection that runs the script. */
  caller: Client | undefined = undefined;
  /** Which of `TO_AOF` and `TO_REPLICAS` receive this client's effects. */
  effectTargets: number = TO_ALL;
  writeReport = 0;
  /** For WAIT: where the replicas' stream ended after its last write, and after its last command. */
  writeOffset = 0;
  seenOffset = 0;
  /** For WAITAOF: the barrier's mark for the last of its writes that was logged. */
  logMark = 0;
  /** Set by an untimed command that turns out to be slow, so that SLOWLOG still sees it. */
  slowSinceMs: number | undefined = undefined;

  /** It repeats what was already decided elsewhere, so no check or expiry applies to it. */
  readonly isTrusted: boolean;

  constructor(
    readonly engine: Engine,
    readonly id: number,
    readonly link: Link,
    public kind: ClientKind,
  ) {
    this.isTrusted = kind === 'primary' || kind === 'replay';
    this.createdAtMs = this.lastActiveAtMs = engine.coarseNowMs;
  }

  /** Whether it may use an option that came after Redis 7.0. A log or a primary may use any. */
  knows(option: Change): boolean {
    return this.engine.compat[option] || this.isTrusted;
  }

  get db(): Database {
    return this.engine.store.databases[this.dbIndex];
  }

  /** Unix time, the same for the whole unit of work. */
  get nowMs(): number {
    return this.engine.unit.nowMs;
  }

  /** False inside EXEC and scripts, where a blocking command answers at once. */
  get canBlock(): boolean {
    return this.transaction === undefined && (this.kind === 'normal' || this.kind === 'replica');
  }

  /** The value of a key in the selected database. For a command that does not write, it counts as a hit or miss. */
  lookup(key: Bytes): Value | undefined {
    const value = this.db.get(key);
    return this.command!.flags & FLAG.write ? value : this.countRead(key, value);
  }

  /** Counts what a lookup found as a hit or a miss, and gives it back. */
  countRead(key: Bytes, value: Value | undefined): Value | undefined {
    const { stats } = this.engine;
    if (value !== undefined) stats.keyspaceHits++;
    else {
      stats.keyspaceMisses++;
      this.announce(key, 'miss', 'keymiss');
    }
    return value;
  }

  /**
   * Reports a write to a key: at the commit it trips watches and wakes blocked clients, `event` goes to
   * subscribers, and the command is logged, unless `propagate` replaces it.
   *
   * `count` is what the write adds towards save points. It is Redis's figure: as a rule one for each element that
   * was written or removed, and 0 for a key whose change another report of the same command counts.
   */
  changed(key: Bytes, eventClass: EventClass, event: string, count: number, dbIndex: number = this.dbIndex): void {
    this.touched(key, count, dbIndex);
    this.announce(key, eventClass, event, dbIndex);
  }

  /** `changed` for a removal of elements: a collection that is left empty is deleted. */
  shrank(key: Bytes, container: Container, eventClass: EventClass, event: string, count: number): void {
    this.changed(key, eventClass, event, count);
    if (container.size > 0) return;
    this.db.delete(key);
    this.announce(key, 'generic', 'del');
  }

  /** `changed` without an event. */
  touched(key: Bytes, count: number, dbIndex: number = this.dbIndex): void {
    this.engine.unit.touch(dbIndex, key, 'write', this);
    this.wrote(count);
  }

  /** Reports a write that must be logged but trips no watch, such as XACK. */
  wrote(count: number): void {
    this.writeReport |= WROTE;
    this.engine.unit.writeCount += count;
  }

  /** `wrote` for a command that is never logged as it came, even if it calls `propagate` for nothing. */
  wroteAsPropagated(count: number): void {
    this.writeReport |= REWRITTEN;
    this.wrote(count);
  }

  /** Only a keyspace notification. */
  announce(key: Bytes, eventClass: EventClass, event: string, dbIndex: number = this.dbIndex): void {
    this.engine.unit.onEvent?.(dbIndex, key, eventClass, event);
  }

  /** Logs `args` in place of the running command, which would not repeat exactly. It may be called several times. */
  propagate(args: Bytes[], targets: number = TO_ALL): void {
    this.writeReport |= REWRITTEN;
    this.engine.unit.addEffect(this.dbIndex, args, this.effectTargets & targets);
  }
}
