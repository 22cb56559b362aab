import { ErrorReply, error, type Reply, status } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import { Signal } from '../support/signal.js';
import { admitRequest } from './admission.js';
import { type Client, WROTE } from './client.js';
import { type Command, FLAG, isPending, type Outcome, POSTPONED, SUSPENDED } from './command.js';
import type { Engine } from './engine.js';
import { isLackOfMemory, NO_ROOM } from './room.js';
import { refuseExec } from './transaction.js';

const QUEUED = status('QUEUED');
/** One in this many calls of an untimed command is timed all the same, for INFO commandstats. */
const TIMING_SAMPLE = 256;
const UNTIMED = -1;
/** A cluster client must see these as they are, also from EXEC. */
const ROUTING_CODES = ['CROSSSLOT', 'MOVED', 'ASK', 'TRYAGAIN'];

/** The one path that every command takes, from a socket, the embedded API, EXEC, a script, a log or a primary. */
export class Dispatcher {
  /** Before and after each call, but only while `observesEveryCall`; else `called` tells of the timed calls alone. */
  readonly calling = new Signal<[client: Client, command: Command, args: Bytes[]]>();
  readonly called = new Signal<[client: Client, command: Command, args: Bytes[], durationMs: number]>();
  /** Set by a suspended script that has run too long: others get this error, and no longer wait. */
  busyError: ErrorReply | undefined = undefined;

  private readonly observers = new Set<unknown>();
  private timedFlags: number = FLAG.timed;
  /** A script is timed as a whole. */
  private timedFlagsInScripts = 0;
  private readonly postponed = new Map<Client, Bytes[]>();
  /** For `prompt`: the reply that is to be sent, the client that has got it, and the request that it sent then. */
  private question: Reply | undefined = undefined;
  private prompted: Client | undefined = undefined;
  private answer: Bytes[] | undefined = undefined;
  private whenIdleTasks: (() => void)[] = [];

  constructor(private readonly engine: Engine) {}

  get postponedClients(): Client[] {
    return [...this.postponed.keys()];
  }

  /** Has every call timed and signalled for as long as any `observer` asks for it. */
  observeEveryCall(observer: unknown, isObserving: boolean): void {
    if (isObserving) this.observers.add(observer);
    else this.observers.delete(observer);
    this.timedFlagsInScripts = this.observers.size > 0 ? ~0 : 0;
    this.timedFlags = this.timedFlagsInScripts | FLAG.timed;
  }

  /** Runs one request as one unit of work. While it is pending, the client must send no other. */
  execute(client: Client, args: Bytes[]): Outcome {
    const { engine } = this;
    const { unit } = engine;
    const { isSuspended } = unit;
    if (isSuspended && client === this.prompted) return this.acceptAnswer(args);
    if (isSuspended && (this.busyError === undefined || client.isTrusted)) return this.postpone(client, args);
    const command = client.isTrusted ? engine.commands.resolveAny(args) : engine.commands.resolve(args);
    client.command = command;
    client.requestCount++;
    if (command === undefined) return this.refuse(client, command, engine.commands.unknown(args));
    const refusal = admitRequest(client, command, args);
    if (refusal === POSTPONED) return this.postpone(client, args);
    if (refusal !== undefined) return this.refuse(client, command, refusal);
    if (client.transaction !== undefined && (command.flags & FLAG.unqueued) === 0) {
      client.transaction.enqueue(client, command, args);
      return QUEUED;
    }
    // What is allowed beside a busy script touches no key, and must leave that script's unit open.
    if (isSuspended) return this.call(client, command, args);
    unit.begin(client.isTrusted, client);
    const outcome = this.call(client, command, args);
    if (outcome === SUSPENDED) this.resumeLater(client);
    else this.commit();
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
      outcome = command.run(client, args);
    } catch (thrown) {
      outcome = this.replyToThrown(thrown);
    }
    if (outcome === SUSPENDED) return this.finishLater(client, command, args, startMs);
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
    if (this.engine.unit.isSuspended) this.whenIdleTasks.push(task);
    else task();
  }

  /** Tries the postponed requests again, in order: all of them, or those of one client. Call it between units. */
  retryPostponed(only?: Client): void {
    const chosen = [...this.postponed].filter(([client]) => only === undefined || client === only);
    for (const [client] of chosen) this.postponed.delete(client);
    for (const [client, args] of chosen) {
      if (client.isClosed) continue;
      const outcome = this.continueWith(client, () => this.execute(client, args));
      if (!isPending(outcome)) client.link.complete(outcome);
      else if (outcome !== SUSPENDED) client.link.onStillPending?.();
    }
  }

  /**
   * For a unit that is suspending: its client gets this reply, and the unit goes on once that client has sent another
   * request or has closed. Its next slice calls `takeAnswer`, and its next reply answers that request.
   */
  prompt(reply: Reply): void {
    this.question = reply;
  }

  takeAnswer(): Bytes[] | undefined {
    const { answer } = this;
    this.answer = undefined;
    return answer;
  }

  /** Has a unit that waits for an answer go on without one. Its client is closed, having asked for no further reply. */
  dismissPrompt(): void {
    this.question = undefined;
    if (this.prompted === undefined) return;
    // The unit is about to end, so it is worth waiting for.
    this.busyError = undefined;
    this.prompted.link.close();
  }

  forget(client: Client): void {
    if (client === this.prompted) this.acceptAnswer(undefined);
    if (this.postponed.delete(client)) client.pending = undefined;
  }

  /** A fault of ours becomes an error reply, since the process may be somebody else's. */
  replyToThrown(thrown: unknown): ErrorReply {
    if (isLackOfMemory(thrown)) {
      this.engine.unit.runOutOfMemory();
      return thrown instanceof ErrorReply ? thrown : NO_ROOM;
    }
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

  private refuse(client: Client, command: Command | undefined, refusal: ErrorReply): ErrorReply {
    if (command?.name === 'exec') {
      const aborted = refuseExec(client, refusal);
      return this.countRefusal(command, ROUTING_CODES.includes(refusal.code) ? refusal : aborted);
    }
    if (client.transaction !== undefined) {
      client.transaction.refusal ??= { cause: 'queueing-error', command: command?.name };
    }
    return this.countRefusal(command, refusal);
  }

  private postpone(client: Client, args: Bytes[]): typeof POSTPONED {
    this.postponed.set(client, args);
    client.pending = POSTPONED;
    return POSTPONED;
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
    const { platform, settings, stats } = this.engine;
    const durationMs = platform.monotonicMs() - (startMs === UNTIMED ? client.slowSinceMs! : startMs);
    client.slowSinceMs = undefined;
    if (startMs !== UNTIMED) {
      stats.timedCalls[command.id]++;
      stats.timedMs[command.id] += durationMs;
      if (settings['latency-tracking']) stats.noteDuration(command.id, durationMs);
    }
    this.called.emit(client, command, args, durationMs);
  }

  private finishLater(client: Client, command: Command, args: Bytes[], startMs: number): typeof SUSPENDED {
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
    client.pending = undefined;
    client.isRunning = true;
    const outcome = work();
    client.isRunning = false;
    return outcome;
  }

  private resumeLater(client: Client): void {
    client.pending = SUSPENDED;
    const { unit, platform } = this.engine;
    const goOn = (): void => {
      if (this.engine.isClosed) return;
      const { question } = this;
      this.question = undefined;
      if (question === undefined || client.isClosed) this.resume(client);
      else {
        this.prompted = client;
        client.pending = undefined;
        client.link.complete(question);
      }
    };
    if (unit.awaited === undefined) platform.defer(goOn);
    else void unit.awaited.then(goOn);
    unit.awaited = undefined;
  }

  private acceptAnswer(request: Bytes[] | undefined): typeof SUSPENDED {
    this.answer = request;
    this.resumeLater(this.prompted!);
    this.prompted = undefined;
    return SUSPENDED;
  }

  private resume(client: Client): void {
    const outcome = this.continueWith(client, () => this.engine.unit.runNextSlice());
    if (isPending(outcome)) this.resumeLater(client);
    else {
      this.busyError = undefined;
      this.commit();
      client.link.complete(outcome);
      for (const task of this.whenIdleTasks.splice(0)) this.whenIdle(task);
    }
    if (outcome !== SUSPENDED || this.busyError !== undefined) this.retryPostponed();
  }
}
