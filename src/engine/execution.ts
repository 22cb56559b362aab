import { noteHalfApplied } from '../features/doctor/transactions.js';
import { ErrorReply, type Reply } from '../protocol/reply.js';
import type { Client } from './client.js';
import { type Command, FLAG, type Outcome, PENDING } from './command.js';
import { NO_ROOM } from './room.js';
import { endTransaction, type Transaction } from './transaction.js';
import type { Savepoint } from './unit.js';

/** What a reply is taken to hold until the heap is next measured, by whether its command is `fast`. */
const FAST_REPLY_BYTES = 256;
const OTHER_REPLY_BYTES = 16 * 1024;

/** Leaving such a command out changes nothing but its reply. */
const onlyReports = ({ flags }: Command): boolean =>
  (flags & FLAG.readonly) !== 0 ||
  (flags & (FLAG.undoable | FLAG.write | FLAG.fast | FLAG.may_replicate)) === FLAG.undoable;

/** One run of a transaction's queue, which a long script in it may suspend. */
export class Execution {
  private readonly replies: Reply[] = [];
  private readonly firstDbIndex: number;
  private readonly firstWriteCount: number;
  private readonly execCommand: Command | undefined;
  private firstFailure = -1;
  private savepoint: Savepoint | undefined = undefined;

  constructor(
    private readonly client: Client,
    private readonly transaction: Transaction,
    /** The first error undoes everything. */
    private readonly isAtomic: boolean,
  ) {
    this.execCommand = client.command;
    this.firstDbIndex = client.dbIndex;
    this.firstWriteCount = client.engine.unit.writeCount;
  }

  run(): Outcome {
    const { commands } = this.transaction;
    if (this.isAtomic) {
      const index = commands.findIndex((command) => (command.flags & FLAG.undoable) === 0);
      if (index >= 0) return this.abort(`discarded: ${this.describe(index)} cannot be rolled back`, index);
    }
    // A primary sends only what succeeded there, so a replica must keep no part of a transaction that fails.
    if (this.isAtomic || this.client.kind === 'primary') this.savepoint = this.client.engine.unit.savepoint();
    return this.proceed();
  }

  private proceed(): Outcome {
    const { client, replies } = this;
    const { unit, stats } = client.engine;
    while (replies.length < this.transaction.commands.length) {
      const outcome = this.callQueued(replies.length);
      if (outcome === PENDING) return this.proceedLater();
      const failure = this.collect(outcome);
      if (failure !== undefined) return failure;
    }
    if (this.savepoint !== undefined) unit.release();
    if (this.firstFailure >= 0 && unit.writeCount > this.firstWriteCount) {
      const index = this.firstFailure;
      noteHalfApplied(client, this.transaction.commands[index], index + 1, replies[index] as ErrorReply);
    }
    stats.transactionCommits++;
    this.end();
    return replies;
  }

  private proceedLater(): Outcome {
    return this.client.engine.unit.afterResuming((reply) => this.collect(reply) ?? this.proceed());
  }

  private callQueued(index: number): Outcome {
    try {
      return this.admitAndCall(index);
    } catch (thrown) {
      // A fault in a guard or an observer must not leave the savepoint and the transaction open.
      return this.client.engine.dispatcher.replyToThrown(thrown);
    }
  }

  private admitAndCall(index: number): Outcome {
    const { client } = this;
    const { guards, dispatcher } = client.engine;
    const command = this.transaction.commands[index];
    const args = this.transaction.requests[index];
    if (!client.isTrusted) {
      for (const guard of guards.active) {
        const refusal = guard.admitQueued?.(client, command, args);
        if (refusal !== undefined) return dispatcher.countRefusal(command, refusal);
      }
    }
    if (onlyReports(command) && !this.hasRoomForReply(command)) return dispatcher.countRefusal(command, NO_ROOM);
    return dispatcher.call(client, command, args);
  }

  /** All replies are held until the last command has run. */
  private hasRoomForReply({ flags }: Command): boolean {
    const { client, replies } = this;
    const last = replies.at(-1);
    const guessedBytes = flags & FLAG.fast ? FAST_REPLY_BYTES : OTHER_REPLY_BYTES;
    return client.engine.memory.hasRoom(client, guessedBytes, typeof last === 'string' ? last.length : 0);
  }

  /** Gives the reply of the whole EXEC if this reply ends it. */
  private collect(reply: Reply): ErrorReply | undefined {
    const index = this.replies.push(reply) - 1;
    if (!(reply instanceof ErrorReply)) return undefined;
    if (this.firstFailure < 0) this.firstFailure = index;
    if (this.savepoint === undefined) return undefined;
    this.client.engine.unit.rollBack(this.savepoint);
    this.client.dbIndex = this.firstDbIndex;
    return this.abort(`rolled back: ${this.describe(index)} failed: ${reply.message}`, index);
  }

  private end(): void {
    this.client.command = this.execCommand;
    endTransaction(this.client);
  }

  private describe(index: number): string {
    return `command ${index + 1} (${this.transaction.commands[index].name})`;
  }

  private abort(reason: string, index: number): ErrorReply {
    const { client } = this;
    client.lastAbort = { cause: 'runtime-error', command: this.transaction.commands[index].name };
    client.engine.stats.transactionAborts++;
    this.end();
    return new ErrorReply(`EXECABORT Transaction ${reason}`);
  }
}
