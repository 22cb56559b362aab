import type { Release } from '../config/releases.js';
import type { AbortReason } from '../support/abort-reason.js';

/** Text is sent as UTF-8, and bytes as they are. */
export type Argument = string | number | bigint | Uint8Array;

/**
 * A reply. An integer is a number while that is exact, and a bigint beyond. A `ReplyError` appears only inside
 * an array, as in the reply to EXEC. After `HELLO 3`, maps are Maps, doubles are numbers, and booleans are booleans.
 */
export type ReplyValue<Text = string> =
  | Text
  | string
  | number
  | bigint
  | boolean
  | null
  | ReplyError
  | ReplyValue<Text>[]
  | Map<ReplyValue<Text>, ReplyValue<Text>>;

/** An error reply from the server. */
export class ReplyError extends Error {
  override readonly name = 'ReplyError';

  /** The first word of the message, such as `ERR`, `WRONGTYPE` or `NOSCRIPT`. */
  get code(): string {
    return this.message.split(' ', 1)[0];
  }
}

/** A published message, or a keyspace notification. */
export interface Message {
  channel: string;
  /** Set if it came through PSUBSCRIBE. */
  pattern: string | undefined;
  text: string;
  bytes: Buffer;
}

/** A check that EXEC makes before it runs anything. `equals` and `notEquals` are for strings. */
export type Condition =
  { key: Argument; equals: Argument } | { key: Argument; notEquals: Argument } | { key: Argument; exists: boolean };

export interface TransactionOptions {
  /** The first error undoes everything, and rejects. */
  atomic?: boolean;
  /** Nothing runs unless all of these hold. */
  conditions?: readonly Condition[];
}

export type { AbortReason };

export type TransactionResult = { committed: true; replies: ReplyValue[] } | { committed: false; reason: AbortReason };

export interface OpenOptions {
  /** The folder that keeps the data, made if it is missing. Without one, the instance is in memory. */
  dir?: string;
  /** The server to answer as, by default `redis-8.8`. What that server lacks is refused. */
  compat?: Release;
  /**
   * Settings, under their names in redis.conf.
   * @example { maxmemory: '100mb', 'notify-keyspace-events': 'Ex' }
   */
  config?: Readonly<Record<string, string | number | boolean>>;
  /** Receives the server's log, which is otherwise dropped. */
  log?: (level: 'debug' | 'verbose' | 'notice' | 'warning', message: string) => void;
  /**
   * Gives the time, in Unix milliseconds. With this one, fake timers expire keys and end blocking calls:
   * @example { clock: () => Date.now() }
   */
  clock?: () => number;
  /** Lets clients move the clock with ATOMIS CLOCK. Only for tests, since that can expire any key. */
  clockCommand?: boolean;
}

/** The instance's time, for expiry, TIME, stream ids and blocking timeouts. It is real until you change it. */
export interface InstanceClock {
  /** In Unix milliseconds. */
  now(): number;
  /** Stops time, at the given moment or where it stands. */
  freeze(at?: number | Date): void;
  /**
   * Moves time forward, after the commands that connected clients with no port have sent. Keys expire and blocked
   * commands time out before it returns.
   */
  advance(ms: number): void;
  /** Lets time run on from where it stands. */
  resume(): void;
}
