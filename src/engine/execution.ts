import { ErrorReply, type Reply } from '../protocol/reply.js';
import { admitQueued } from './admission.js';
import type { Client } from './client.js';
import { type Command, FLAG, isPending, type Outcome } from './command.js';
import { abortTransaction, endTransaction, type Transaction } from './transaction.js';
import type { Savepoint } from './unit.js';

const OUT_OF_MEMORY = new ErrorReply('OOM not enough memory, so the transaction was rolled back.');
/** All replies are held until the last command has run. That of a slow command counts as this much until measured. */
const SLOW_REPLY_BYTES = 16 * 1024;

const describe = (command: Command, position: number): string => `command ${position} (${command.name})`;

/** One run of a transaction's queue, which a long script in it may suspend. */
export class Execution {
  /** Only the errors, for a log or a primary. */
  private readonly replies: Reply[] = [];
  private readonly firstDbIndex: number;
  private readonly firstWriteCount: number;
  private readonly execCommand: Command | undefined;
  /** The next of the transaction's `commands`, and how many ran in the batches before them. */
  private index = 0;
  private earlierCount = 0;
  private firstFailure: [command: Command, position: number, failure: ErrorReply] | undefined = undefined;
  private savepoint: Savepoint | undefined = undefined;

  constructor(
    private readonly client: Client,
    private readonly transaction: Transaction,
    /** The first error undoes everything. */
    private readonly isAtomic: boolean,
  ) {
    transaction.replies = this.replies;
    this.execCommand = client.command;
    this.firstDbIndex = client.dbIndex;
    this.firstWriteCount = client.engine.unit.writeCount;
  }

  run(): Outcome {
    const { client, transaction } = this;
    const { unit } = client.engine;
    if (client.isTrusted) transaction.rewind();
    if (this.isAtomic) {
      const index = transaction.commands.findIndex((command) => (command.flags & FLAG.undoable) === 0);
      if (index >= 0) {
        const command = transaction.commands[index];
        const reason = `${describe(command, index + 1)} cannot be rolled back`;
        return this.abort(new ErrorReply(`EXECABORT Transaction discarded: ${reason}`), command);
      }
    }
    unit.enter(client);
    // A primary sends only what succeeded there, so a replica must keep no part of a transaction that fails.
    if (this.isAtomic || client.kind === 'primary') this.savepoint = unit.savepoint();
    return this.proceed();
  }

  private proceed(): Outcome {
    const { client, transaction, replies } = this;
    const { unit, stats } = client.engine;
    while (this.index < transaction.commands.length || this.openNextBatch()) {
      const outcome = this.callQueued(this.index);
      if (isPending(outcome)) return unit.afterResuming((reply) => this.collect(reply) ?? this.proceed());
      const failure = this.collect(outcome);
      if (failure !== undefined) return failure;
    }
    if (this.savepoint !== undefined) unit.release();
    if (!unit.leave(client, replies)) return this.abort(OUT_OF_MEMORY, this.execCommand);
    if (this.firstFailure !== undefined && unit.writeCount > this.firstWriteCount) {
      client.engine.halfApplied.emit(client, ...this.firstFailure);
    }
    stats.transactionCommits++;
    client.command = this.execCommand;
    endTransaction(client);
    return replies;
  }

  private openNextBatch(): boolean {
    this.earlierCount += this.index;
    this.index = 0;
    return this.transaction.openNextBatch();
  }

  private callQueued(index: number): Outcome {
    const { client } = this;
    const { dispatcher } = client.engine;
    const command = this.transaction.commands[index];
    const args = this.transaction.requests[index];
    try {
      const refusal = admitQueued(client, command, args);
      return refusal === undefined ? dispatcher.call(client, command, args) : dispatcher.countRefusal(command, refusal);
    } catch (thrown) {
      // A fault in a guard or an observer must not leave the savepoint and the transaction open.
      return dispatcher.replyToThrown(thrown);
    }
  }

  /** Gives the reply of the whole EXEC if this reply ends it. */
  private collect(reply: Reply): ErrorReply | undefined {
    const { client } = this;
    const command = this.transaction.commands[this.index++];
    if (reply instanceof ErrorReply) return this.collectFailure(command, reply);
    if (client.isTrusted) return undefined;
    this.replies.push(reply);
    if (typeof reply === 'string') client.engine.memory.noteTaken(reply.length);
    else if (command.flags & FLAG.timed) client.engine.memory.noteTaken(SLOW_REPLY_BYTES);
    return undefined;
  }

  private collectFailure(command: Command, failure: ErrorReply): ErrorReply | undefined {
    const { client, savepoint } = this;
    const { unit } = client.engine;
    const position = this.earlierCount + this.index;
    this.replies.push(failure);
    this.firstFailure ??= [command, position, failure];
    if (savepoint === undefined && !unit.isOutOfMemory) return undefined;
    if (savepoint !== undefined) unit.rollBack(savepoint);
    if (!unit.leave(client, failure)) return this.abort(OUT_OF_MEMORY, command);
    const reason = `${describe(command, position)} failed: ${failure.message}`;
    return this.abort(new ErrorReply(`EXECABORT Transaction rolled back: ${reason}`), command);
  }

  private abort(reply: ErrorReply, culprit: Command | undefined): ErrorReply {
    const { client } = this;
    client.command = this.execCommand;
    client.dbIndex = this.firstDbIndex;
    abortTransaction(client, { cause: 'runtime-error', command: culprit?.name });
    return reply;
  }
}
