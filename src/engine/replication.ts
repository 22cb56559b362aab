import type { Address } from '../config/settings.js';
import { type ErrorReply, error, type Reply } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import type { Client } from './client.js';
import type { Outcome } from './command.js';

/** What a replica has said of itself with REPLCONF, before it asks for data. */
export interface Introduction {
  host?: Bytes;
  port?: number;
  /** It takes a snapshot that ends with a mark, in place of one that starts with its length. */
  readsEndMark?: boolean;
  /** It can go on with a history that has changed its id. */
  followsNewId?: boolean;
  wantsOnlySnapshot?: boolean;
  /** What its snapshot leaves out. */
  omits?: { readonly keys: boolean; readonly libraries: boolean };
}

/** Where a replica wants the stream to go on: in which history, and with which byte, counted from 1. */
export interface Resumption {
  readonly id: Bytes;
  readonly nextOffset: number;
}

export const NO_LOG_TO_WAIT_FOR: ErrorReply = error(
  'WAITAOF cannot be used when numlocal is set but appendonly is disabled.',
);

/** What commands may ask of the layer that replicates. A refusal is thrown as an `ErrorReply`. */
export interface ReplicationPort {
  /** Without `mayResume`, the data is taken to differ from what the stream describes. */
  follow(primary: Address, mayResume: boolean): void;
  promote(): void;
  /** For tests: while it is held, a replica applies and acknowledges nothing more of its primary's stream. */
  hold(isHeld: boolean): void;
  /** Turns the client into a replica. SYNC has no `resumption`. */
  serve(client: Client, introduction: Introduction, resumption: Resumption | undefined): void;
  noteAcknowledgement(replica: Client, offset: number, syncedOffset: number | undefined): void;
  acknowledge(): void;
  wait(client: Client, replicaCount: number, timeoutMs: number): Outcome;
  waitForSync(client: Client, isLocal: boolean, replicaCount: number, timeoutMs: number): Outcome;
  role(): Reply;
  /** Sends a command to the replicas without running it. */
  inject(args: Bytes[]): void;
  changeId(): void;
}
