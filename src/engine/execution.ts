import { ErrorReply, type Reply } from '../protocol/reply.js';
import { admitQueued } from './admission.js';
import type { Client } from './client.js';
import { type Command, FLAG, isPending, type Outcome } from './command.js';
import { abortTransaction, endTransaction, type Transaction } from './transaction.js';
import type { Savepoint } from './unit.js';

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
      if (isPending(outcome)) return unit.afterResuming((reply) => this.collect(reply) ?? this.proceed());
      const failure = this.collect(outcome);
      if (failure !== undefined) return failure;
    }
    if (this.savepoint !== undefined) unit.release();
    if (this.firstFailure >= 0 && unit.writeCount > this.firstWriteCount) {
      const index = this.firstFailure;
      client.engine.halfApplied.emit(client, this.transaction.commands[index], index + 1, replies[index] as ErrorReply);
    }
    stats.transactionCommits++;
    client.command = this.execCommand;
    endTransaction(client);
    return replies;
  }

  private callQueued(index: number): Outcome {
    const { client } = this;
    const { dispatcher } = client.engine;
    const command = this.transaction.commands[index];
    const args = this.transaction.requests[index];
    try {
      const refusal = admitQueued(client, command, args, this.replies);
      return refusal === undefined ? dispatcher.call(client, command, args) : dispatcher.countRefusal(command, refusal);
    } catch (thrown) {
      // A fault in a guard or an observer must not leave the savepoint and the transaction open.
      return dispatcher.replyToThrown(thrown);
    }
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

  private describe(index: number): string {
    return `command ${index + 1} (${this.transaction.commands[index].name})`;
  }

  private abort(reason: string, index: number): ErrorReply {
    this.client.command = this.execCommand;
    abortTransaction(this.client, { cause: 'runtime-error', command: this.transaction.commands[index].name });
    return new ErrorReply(`EXECABORT Transaction ${reason}`);
  }
}
