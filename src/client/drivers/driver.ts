import { ignore, reasonOf } from '../../support/async.js';
import type { Key } from '../types.js';

/** What the library needs from the user's client: its map of the servers, and connections configured like it. */
export interface Driver {
  readonly isCluster: boolean;
  readonly isClosed: boolean;
  readonly keyPrefix: Key | undefined;
  /** Names the place that serves a slot now: a node of a cluster, or else the selected database. */
  addressOf(slot: number): string | undefined;
  /** Has a cluster client read the topology again, in the background. */
  refresh(): void;
  /** Makes a link that is not connected yet. */
  createLink(address: string): Link | Promise<Link>;
  onEnd(listener: () => void): void;
}

export type Method = (...args: unknown[]) => unknown;

/** A transaction while it is being built, in the client's own terms. */
export interface Draft {
  /** Whichever method a command comes from, it must pass `checkIsRead`, and a script goes in its read-only form. */
  readonly conn: object;
  readonly multi: object;
  /** Whether a value is `conn` again, or another face of it. */
  isView(value: object): boolean;
  /** Calls a method of `conn` or of a view. A command that is refused throws at once, so it cannot go unnoticed. */
  invoke(method: Method, target: object, args: unknown[]): unknown;
  /** If the value is a pipeline, calls `check` and checks all its commands before any is sent. */
  beforePipelineRuns?(value: object, check: () => void): void;
  /** From now on, a command that is added to `multi` throws, where it would never be sent. */
  seal(): void;
  /** It works after `seal` too. */
  queue(command: string, args: Key[]): void;
  /** Sends MULTI, the queue and EXEC at once. Gives the replies, with errors in place, or null for a conflict. */
  commit(isAtomic: boolean): Promise<unknown[] | null>;
  /** The names of the queued commands, once `commit` has been called. */
  commands(): string[];
  /** Whether `commit` failed with this error before any of it was written. */
  wasNotSent(error: unknown): boolean;
}

/** The server was out of reach, and the request is known not to have been applied or is safe to repeat. */
export class LinkError extends Error {
  constructor(cause: unknown) {
    super(reasonOf(cause), { cause });
  }
}

export function withPrefix(prefix: Key | undefined, key: Key): Key {
  if (!prefix) return key;
  if (typeof prefix === 'string' && typeof key === 'string') return prefix + key;
  return Buffer.concat([Buffer.from(prefix), Buffer.from(key)]);
}

/**
 * One connection, which never reconnects, queues while offline or resends.
 * So a watch cannot vanish unnoticed, and nothing sent on it can run twice.
 */
export abstract class Link {
  private users = 0;
  private isRetired = false;

  abstract get isOpen(): boolean;
  abstract connect(): Promise<void>;
  abstract close(): void;
  abstract send(command: string, args: Key[]): Promise<unknown>;
  /** The form that a key takes in the arguments of `send` and `queue`, so that it gets the client's prefix once. */
  abstract keyArgument(key: Key): Key;
  /** Starts a transaction that behaves like `client`, with its custom commands and reply types. */
  abstract draft(client: object): Draft;
  protected abstract keepProcessAlive(isBusy: boolean): void;

  get isUsable(): boolean {
    return !this.isRetired && this.isOpen;
  }

  /** Whether a command that failed with this error went unanswered, as opposed to being refused. */
  isUnanswered(error: unknown): boolean {
    return !this.isOpen || /^Command (timed out|aborted)/.test(reasonOf(error));
  }

  /** Lets the next command, or transaction, into a slot that this node is importing. */
  sendAsking(): void {
    // If this fails, so does the command that follows it.
    this.send('asking', []).catch(ignore);
  }

  retain(): void {
    if (this.users++ === 0) this.keepProcessAlive(true);
  }

  release(): void {
    if (--this.users > 0) return;
    if (this.isRetired) this.close();
    else this.keepProcessAlive(false);
  }

  /** Closes the link as soon as nobody is using it. */
  retire(): void {
    this.isRetired = true;
    if (this.users === 0) this.close();
  }
}
