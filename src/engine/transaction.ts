import { ErrorReply, ListReply, PinnedReply, type Reply } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import { BATCH_BYTES, PackedRows } from '../support/packed-rows.js';
import type { Client } from './client.js';
import { type Command, FLAG } from './command.js';
import { heapBytesOf } from './effects.js';
import type { Abort } from './watches.js';

/**
 * The queue between MULTI and EXEC. That of a log or a primary cannot be refused, and may be all that a script wrote.
 * So it moves off the heap in batches, and `commands` and `requests` hold one batch at a time.
 */
export class Transaction {
  commands: Command[] = [];
  requests: Bytes[][] = [];
  /** Estimated memory of the queue. */
  bytes = 0;
  /** Set by a command that could not be queued. */
  refusal: Abort | undefined = undefined;
  /** Those of the commands that EXEC has run so far. */
  replies: Reply[] | undefined = undefined;
  private batches: PackedRows<[Command, ...Bytes[]]>[] | undefined = undefined;
  private packedBytes = 0;

  enqueue(client: Client, command: Command, args: Bytes[]): void {
    if (this.refusal !== undefined) return;
    const byteCount = heapBytesOf(args);
    if (!client.isTrusted) client.engine.memory.noteTaken(byteCount);
    else if (this.bytes - this.packedBytes > BATCH_BYTES) this.pack();
    this.commands.push(command);
    this.requests.push(args);
    this.bytes += byteCount;
  }

  /** Goes back to the first batch, once all is queued. */
  rewind(): void {
    if (this.batches === undefined) return;
    this.pack();
    this.batches.reverse();
    this.openNextBatch();
  }

  /** Gives false after the last one. */
  openNextBatch(): boolean {
    const rows = this.batches?.pop()?.unpack();
    if (rows === undefined) return false;
    this.commands = rows.map(([command]) => command);
    this.requests = rows.map(([, ...args]) => args);
    return true;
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

  private pack(): void {
    this.batches ??= [];
    this.batches.push(new PackedRows(this.commands.map((command, index) => [command, ...this.requests[index]])));
    this.commands = [];
    this.requests = [];
    this.packedBytes = this.bytes;
  }
}

/** Before HELLO changes the protocol: what EXEC has answered so far keeps the old one. */
export function pinReplies({ transaction, link, protocol }: Client): void {
  const replies = link.sendAfterReply === undefined ? [] : (transaction?.replies ?? []);
  for (let at = replies.length - 1; at >= 0 && !(replies[at] instanceof PinnedReply); at--) {
    replies[at] = new PinnedReply(replies[at], protocol);
  }
}

/** A reply inside EXEC's, with the messages that come before it. */
class Interrupted extends ListReply {}

/** Gives what delivers a message at the commit, to a client whose own command may be the one that is running. */
export function messengerTo({ transaction, link, engine }: Client): (message: Reply) => void {
  if (engine.compat.ownMessagesLast && link.sendAfterReply !== undefined)
    return (message) => link.sendAfterReply!(message);
  const replies = link.sendAfterReply && transaction?.replies;
  if (replies === undefined) return (message) => link.send(message);
  const position = replies.length;
  return (message) => {
    const reply = replies[position];
    if (reply instanceof Interrupted) reply.items.splice(-1, 0, message);
    else replies[position] = new Interrupted('sequence', [message, reply]);
  };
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
