import { ErrorReply } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import type { Client } from './client.js';
import { type Command, FLAG } from './command.js';
import type { Abort } from './watches.js';

/** What a queued command costs in memory, beyond the bytes of its arguments. */
const ARGUMENT_OVERHEAD_BYTES = 32;

/** The queue between MULTI and EXEC. */
export class Transaction {
  readonly commands: Command[] = [];
  readonly requests: Bytes[][] = [];
  /** Estimated memory of the queue. */
  bytes = 0;
  /** Set by a command that could not be queued. */
  refusal: Abort | undefined = undefined;

  enqueue(command: Command, args: Bytes[]): void {
    if (this.refusal !== undefined) return;
    this.commands.push(command);
    this.requests.push(args);
    for (let index = 0; index < args.length; index++) this.bytes += args[index].length + ARGUMENT_OVERHEAD_BYTES;
  }

  /** EXEC may do what any queued command does, and is allowed only where all of them are. */
  flagsOfExec(client: Client, execFlags: number): number {
    const ofAny = FLAG.write | FLAG.readonly | FLAG.denyoom | FLAG.may_replicate | FLAG.no_async_loading;
    const ofAll = FLAG.stale | FLAG.loading;
    return this.commands.reduce((flags, command, index) => {
      const own = command.flagsOfCall(client, this.requests[index]);
      return (flags | (own & ofAny)) & (own | ~ofAll);
    }, execFlags);
  }
}

export const discardedBecauseOf = ({ message }: ErrorReply): ErrorReply =>
  new ErrorReply(`EXECABORT Transaction discarded because of: ${message.replace(/^ERR /, '')}`);

export function endTransaction(client: Client): void {
  client.transaction = undefined;
  client.engine.watches.clear(client);
}

/** Ends a transaction that leaves no write, and keeps the reason for ATOMIS WHY. */
export function abortTransaction(client: Client, reason: Abort): void {
  client.lastAbort = reason;
  client.engine.stats.transactionAborts++;
  endTransaction(client);
}

/** An EXEC that is refused still ends its transaction, and drops its watches. */
export function refuseExec(client: Client, refusal: ErrorReply): ErrorReply {
  if (client.transaction === undefined) endTransaction(client);
  else abortTransaction(client, { cause: 'queueing-error', command: 'exec' });
  return discardedBecauseOf(refusal);
}
