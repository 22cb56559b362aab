import { reasonOf } from '../support/async.js';
import type { ConflictReason } from './types.js';

/** The watched keys kept changing. Nothing was committed. */
export class ConflictError extends Error {
  override readonly name = 'ConflictError';

  constructor(
    message: string,
    readonly attempts: number,
    /** The cause of the last conflict. Only Atomis can tell. */
    readonly reason: ConflictReason | undefined,
  ) {
    super(message);
  }
}

/** A commit or script was sent and its reply never came. It may or may not have been applied. */
export class OutcomeUnknownError extends Error {
  override readonly name = 'OutcomeUnknownError';

  constructor(cause: unknown) {
    super(`The outcome is unknown: the request was sent, but no reply came (${reasonOf(cause)})`, { cause });
  }
}

export interface FailedCommand {
  /** The command's position in the transaction, from 0. */
  index: number;
  command: string;
  error: Error;
}

/** EXEC ran and some commands failed. The others stay applied. */
export class PartialCommitError extends Error {
  override readonly name = 'PartialCommitError';
  /** The positions, from 0, of the commands that were applied. */
  readonly applied: number[] = [];
  readonly failed: FailedCommand[] = [];

  constructor(
    commands: readonly string[],
    /** One entry for each command: its reply, or its error. */
    readonly replies: unknown[],
    /** What the callback returned. */
    readonly value: unknown,
  ) {
    super();
    for (const [index, reply] of replies.entries()) {
      if (reply instanceof Error) this.failed.push({ index, command: commands[index], error: reply });
      else this.applied.push(index);
    }
    const { index, command, error } = this.failed[0];
    this.message =
      `${this.applied.length} of ${replies.length} commands were applied and ${this.failed.length} failed. ` +
      `Command ${index + 1} (${command}) failed: ${error.message}`;
  }
}

/** A command failed inside an `atomic` transaction, and Atomis undid the others. */
export class RolledBackError extends Error {
  override readonly name = 'RolledBackError';

  constructor(readonly failed: FailedCommand) {
    super(`Rolled back, because command ${failed.index + 1} (${failed.command}) failed: ${failed.error.message}`);
  }
}

/** The keys of one transaction or script are in different slots of a cluster. Nothing was committed. */
export class CrossSlotError extends Error {
  override readonly name = 'CrossSlotError';

  constructor(detail: string) {
    super(
      `${detail}. On a cluster, the keys of a transaction or script must share one slot: ` +
        'give them the same hash tag, as in {user:1}:cart and {user:1}:orders',
    );
  }
}

/** No usable connection could be had in time. Nothing was committed. */
export class UnavailableError extends Error {
  override readonly name = 'UnavailableError';
}

/** The client was closed, or never connected. Nothing was committed. */
export class ClientClosedError extends Error {
  override readonly name = 'ClientClosedError';

  constructor() {
    super('The client is closed, or was never connected');
  }
}

/** A recipe was given a request id that it has already answered for other arguments. Nothing was changed. */
export class RequestReusedError extends Error {
  override readonly name = 'RequestReusedError';

  constructor(readonly requestId: string) {
    super(`The request id ${JSON.stringify(requestId)} was already used with different arguments`);
  }
}
