import type { AbortReason } from '../support/abort-reason.js';

// These types name neither ioredis nor node-redis, so that they compile when only one of them is installed.

export type Key = string | Buffer;

/** A value that can be passed to a script or function. */
export type Argument = string | number | bigint | Buffer;

/** An ioredis 5 or 6 `Redis` or `Cluster`, or a node-redis 5 or 6 client or cluster. */
export interface Client {
  duplicate(...args: never[]): unknown;
  multi(...args: never[]): unknown;
}

/** The client's own type for one connection. For a cluster, that is the type of a connection to one node. */
export type ConnectionOf<C> = C extends { isCluster: boolean; nodes(...args: never[]): (infer Node)[] }
  ? Node
  : C extends { nodeClient(node: never): Promise<infer Node> }
    ? Node
    : C;

type AsyncMethod = (...args: never[]) => Promise<unknown>;
type Queueing<Method, Conn> = Method extends (...args: infer Args) => unknown
  ? (...args: Args) => Builder<Conn>
  : never;
type NotQueued = `_${string}` | 'connect' | 'disconnect' | 'close' | 'quit' | 'QUIT' | 'watch' | 'WATCH';

/** A builder with the commands of a connection, and those of its modules, each with the same arguments. */
type Builder<Conn> = {
  // Over `keyof Conn` itself: node-redis 5 has an index signature, which would swallow the names in an `Exclude`.
  [Name in keyof Conn as Conn[Name] extends AsyncMethod | Record<string, AsyncMethod>
    ? Exclude<Name, NotQueued>
    : never]: Conn[Name] extends AsyncMethod
    ? Queueing<Conn[Name], Conn>
    : { [Command in keyof Conn[Name]]: Queueing<Conn[Name][Command], Conn> };
} & { addCommand(args: Key[]): Builder<Conn> };

/**
 * The client's own MULTI builder. The return type of node-redis's generic `multi` can only be inferred as `any`,
 * so there the type is derived from the connection's commands.
 */
export type MultiOf<C> =
  ConnectionOf<C> extends { multi(): infer Multi } ? (unknown extends Multi ? Builder<ConnectionOf<C>> : Multi) : never;

export interface CallOptions {
  /** Ends the call with the signal's reason. A commit that is already on its way gets one more second to answer. */
  signal?: AbortSignal;
  /** How long to keep trying once the server is unreachable, failing over or moving the slot. Default 30,000. */
  retryForMs?: number;
}

export interface TransactOptions extends CallOptions {
  /** How many runs of the callback may end in a conflict or a lost connection. Default 100. */
  maxAttempts?: number;
  /** Undo everything if a command fails inside EXEC. Needs Atomis; any other server refuses, and runs nothing. */
  atomic?: boolean;
}

export interface TransactResult<Value> {
  /** What the run of the callback that committed returned. */
  value: Value;
  /** One reply for each queued command, as the client decodes it. */
  replies: unknown[];
  /** How many times the callback ran. */
  attempts: number;
}

/** Why Atomis aborted an EXEC. */
export type ConflictReason = AbortReason;
