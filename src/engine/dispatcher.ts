import { ErrorReply, error, type Reply, status } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import { Signal } from '../support/signal.js';
import { type Client, WROTE } from './client.js';
import { type Command, FLAG, type Outcome, PENDING } from './command.js';
import type { Engine } from './engine.js';
import { wrongArity } from './errors.js';
import { discardedBecauseOf, endTransaction } from './transaction.js';

const QUEUED = status('QUEUED');
const NOT_IN_TRANSACTION = error('Command not allowed inside a transaction');
const DEBUG_NOT_ALLOWED = error(
  'DEBUG command not allowed. If the enable-debug-command option is set to "local", you can run it from a local ' +
    'connection, otherwise you need to set this option in the configuration file, and then restart the server.',
);
/** One in this many calls of an untimed command is timed all the same, for INFO commandstats. */
const TIMING_SAMPLE = 256;
const UNTIMED = -1;
const QUEUED_PER_MEMORY_CHECK = 256;

interface Request {
  readonly client: Client;
  readonly args: Bytes[];
}

/** The one path that every command takes, from a socket, the embedded API, EXEC, a script, a log or a primary. */
export class Dispatcher {
  /** Before and after each call, but only while `observesEveryCall`; else `called` tells of the timed calls alone. */
  readonly calling = new Signal<[client: Client, command: Command, args: Bytes[]]>();
  readonly called = new Signal<[client: Client, command: Command, args: Bytes[], durationMs: number]>();
  /** Set by a suspended script that has run too long: others get this error, and no longer wait. */
  busyError: ErrorReply | undefined = undefined;
  /** The client whose held or suspended command is running, though not in a call from its link. */
  continued: Client | undefined = undefined;

  private readonly observers = new Set<unknown>();
  private timedFlags: number = FLAG.timed;
  /** A script is timed as a whole. */
  private timedFlagsInScripts = 0;
  private postponed: Request[] = [];
  private whenIdleTasks: (() => void)[] = [];

  constructor(private readonly engine: Engine) {}

  get postponedClients(): Client[] {
    return this.postponed.map(({ client }) => client);
  }

  /** Has every call timed and signalled for as long as any `observer` asks for it. */
  observeEveryCall(observer: unknown, isObserving: boolean): void {
    if (isObserving) this.observers.add(observer);
    else this.observers.delete(observer);
    this.timedFlagsInScripts = this.observers.size > 0 ? ~0 : 0;
    this.timedFlags = this.timedFlagsInScripts | FLAG.timed;
  }

  /** Runs one request as one unit of work. After `PENDING`, the client sends nothing until its link is completed. */
  execute(client: Client, args: Bytes[]): Outcome {
    const { engine } = this;
    const { unit } = engine;
    const isSuspended = unit.resume !== undefined;
    if (isSuspended && (this.busyError === undefined || client.isTrusted)) return this.postpone(client, args);
    const command = engine.commands.resolve(args);
    client.command = command;
    client.requestCount++;
    if (command === undefined) return this.refuse(client, command, engine.commands.unknown(args));
    const refusal = this.admit(client, command, args);
    if (refusal === PENDING) return this.postpone(client, args);
    if (refusal !== undefined) return this.refuse(client, command, refusal);
    if (client.transaction !== undefined && (command.flags & FLAG.unqueued) === 0) {
      client.transaction.enqueue(command, args);
      if (client.transaction.commands.length % QUEUED_PER_MEMORY_CHECK === 0) engine.memory.look();
      return QUEUED;
    }
    // What is allowed beside a busy script touches no key, and must leave that script's unit open.
    if (isSuspended) return this.call(client, command, args);
    unit.begin(client.isTrusted);
    const outcome = this.call(client, command, args);
    if (unit.resume === undefined) this.commit();
    else this.resumeLater(client);
    return outcome;
  }

  /** Runs an admitted command inside the current unit. */
  call(client: Client, command: Command, args: Bytes[]): Outcome {
    const { engine } = this;
    client.command = command;
    const timedFlags = client.caller === undefined ? this.timedFlags : this.timedFlagsInScripts;
    const isTimed = (engine.stats.calls[command.id]++ & (TIMING_SAMPLE - 1)) === 0 || command.flags & timedFlags;
    const startMs = isTimed ? this.startTiming(client, command, args) : UNTIMED;
    let outcome: Outcome;
    try {
      const mayNotFit = engine.store.usedBytes > engine.memory.checkAboveBytes && command.flags & FLAG.denyoom;
      outcome = (mayNotFit ? engine.memory.admitGrowth(client) : undefined) ?? command.run(client, args);
    } catch (thrown) {
      outcome = this.replyToThrown(thrown);
    }
    if (outcome === PENDING && client.wait === undefined) return this.finishLater(client, command, args, startMs);
    this.finish(client, command, args, startMs, outcome);
    return outcome;
  }

  /** Runs work of the server's own, such as an expiry, as a unit. No unit may be in progress. */
  runUnit<Result>(work: () => Result): Result {
    this.engine.unit.begin(false);
    const result = work();
    this.commit();
    return result;
  }

  /** Runs the task now, or once the suspended unit has ended. */
  whenIdle(task: () => void): void {
    if (this.engine.unit.resume === undefined) task();
    else this.whenIdleTasks.push(task);
  }

  /** Tries the held requests again, in order: all of them, or those of one client. Call it between units. */
  retryPostponed(only?: Client): void {
    const isChosen = ({ client }: Request): boolean => only === undefined || client === only;
    const chosen = this.postponed.filter(isChosen);
    this.postponed = this.postponed.filter((request) => !isChosen(request));
    for (const { client, args } of chosen) {
      if (client.isClosed) continue;
      const outcome = this.continueWith(client, () => this.execute(client, args));
      if (outcome === PENDING) client.link.onStillPending?.();
      else client.link.complete(outcome);
    }
  }

  forget(client: Client): void {
    if (this.postponed.length > 0) this.postponed = this.postponed.filter((request) => request.client !== client);
  }

  /** A fault of ours becomes an error reply, since the process may be somebody else's. */
  replyToThrown(thrown: unknown): ErrorReply {
    if (thrown instanceof ErrorReply) return thrown;
    this.engine.log('warning', `A command failed unexpectedly: ${thrown instanceof Error ? thrown.stack : thrown}`);
    return error(`internal error: ${thrown instanceof Error ? thrown.message : 'unknown'}`);
  }

  countFailure(command: Command, failure: ErrorReply): void {
    const { stats } = this.engine;
    stats.failedCalls[command.id]++;
    if (!failure.isCounted) stats.countError(failure);
  }

  countRefusal(command: Command | undefined, refusal: ErrorReply): ErrorReply {
    const { stats } = this.engine;
    if (command !== undefined) stats.rejectedCalls[command.id]++;
    stats.countError(refusal);
    return refusal;
  }

  /** An EXEC that is refused still ends its transaction. */
  discardFor(client: Client, refusal: ErrorReply): ErrorReply {
    if (client.transaction !== undefined) {
      client.lastAbort = { cause: 'queueing-error', command: 'exec' };
      this.engine.stats.transactionAborts++;
    }
    endTransaction(client);
    return discardedBecauseOf(refusal);
  }

  private admit(client: Client, command: Command, args: Bytes[]): ErrorReply | typeof PENDING | undefined {
    if (!command.accepts(args.length)) return wrongArity(command.name);
    if (client.isTrusted) return undefined;
    const { flags } = command;
    if (flags & FLAG.protected && !this.allowsDebug(client)) return DEBUG_NOT_ALLOWED;
    if (flags & FLAG.no_multi && client.transaction !== undefined) return NOT_IN_TRANSACTION;
    const guards = this.engine.guards.active;
    if (guards.length > 0) {
      const flagsOfCall = command.flagsOfCall(client, args);
      for (const guard of guards) {
        const refusal = guard.admit?.(client, command, args, flagsOfCall);
        if (refusal !== undefined) return refusal;
      }
    }
    if (client.subscriptionCount > 0 && client.protocol === 2 && (flags & FLAG.subscribed) === 0) {
      const allowed = '(P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET';
      return error(`Can't execute '${command.name}': only ${allowed} are allowed in this context`);
    }
    if ((client.isMonitor || client.kind === 'replica') && flags & (FLAG.write | FLAG.readonly | FLAG.may_replicate)) {
      return error("Replica can't interact with the keyspace");
    }
    return flags & FLAG.allow_busy ? undefined : this.busyError;
  }

  private allowsDebug(client: Client): boolean {
    const setting = this.engine.settings['enable-debug-command'];
    return setting === 'yes' || (setting === 'local' && client.link.isLocal);
  }

  private refuse(client: Client, command: Command | undefined, refusal: ErrorReply): ErrorReply {
    if (command?.name === 'exec') {
      const aborted = this.discardFor(client, refusal);
      return this.countRefusal(command, refusal.code === 'CROSSSLOT' ? refusal : aborted);
    }
    if (client.transaction !== undefined) {
      client.transaction.refusal ??= { cause: 'queueing-error', command: command?.name };
    }
    return this.countRefusal(command, refusal);
  }

  private postpone(client: Client, args: Bytes[]): typeof PENDING {
    this.postponed.push({ client, args });
    return PENDING;
  }

  private startTiming(client: Client, command: Command, args: Bytes[]): number {
    if (this.observers.size > 0) this.calling.emit(client, command, args);
    return this.engine.platform.monotonicMs();
  }

  private finish(client: Client, command: Command, args: Bytes[], startMs: number, outcome: Outcome): void {
    const { engine } = this;
    if (client.writeReport === WROTE) engine.unit.addEffect(client.dbIndex, args, client.effectTargets);
    client.writeReport = 0;
    if (outcome instanceof ErrorReply) this.countFailure(command, outcome);
    if (startMs !== UNTIMED || client.slowSinceMs !== undefined) this.endTiming(client, command, args, startMs);
  }

  private endTiming(client: Client, command: Command, args: Bytes[], startMs: number): void {
    const { platform, stats } = this.engine;
    const durationMs = platform.monotonicMs() - (startMs === UNTIMED ? client.slowSinceMs! : startMs);
    client.slowSinceMs = undefined;
    if (startMs !== UNTIMED) {
      stats.timedCalls[command.id]++;
      stats.timedMs[command.id] += durationMs;
    }
    this.called.emit(client, command, args, durationMs);
  }

  private finishLater(client: Client, command: Command, args: Bytes[], startMs: number): typeof PENDING {
    return this.engine.unit.afterResuming((reply: Reply) => {
      this.finish(client, command, args, startMs, reply);
      return reply;
    });
  }

  private commit(): void {
    const { unit, blocking } = this.engine;
    unit.commit();
    if (blocking.hasReadyKeys) blocking.serveReady();
  }

  private continueWith(client: Client, work: () => Outcome): Outcome {
    this.continued = client;
    const outcome = work();
    this.continued = undefined;
    return outcome;
  }

  private resumeLater(client: Client): void {
    this.engine.platform.defer(() => {
      if (!this.engine.isClosed) this.resume(client);
    });
  }

  private resume(client: Client): void {
    const { unit } = this.engine;
    const resume = unit.resume!;
    unit.resume = undefined;
    const outcome = this.continueWith(client, resume);
    if (outcome === PENDING) this.resumeLater(client);
    else {
      this.busyError = undefined;
      this.commit();
      client.link.complete(outcome);
      for (const task of this.whenIdleTasks.splice(0)) this.whenIdle(task);
    }
    if (outcome !== PENDING || this.busyError !== undefined) this.retryPostponed();
  }
}
