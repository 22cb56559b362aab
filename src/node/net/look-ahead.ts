import type { Client } from '../../engine/client.js';
import { FLAG } from '../../engine/command.js';
import { ProtocolError, type RequestParser } from '../../protocol/request-parser.js';
import type { Bytes } from '../../support/bytes.js';

const MOST_REQUESTS = 128;
const MOST_KEYS = 64;
const MOST_BYTES = 64 * 1024;
/** With fewer keys, the processor's cache holds them all. */
const FEWEST_STORED_KEYS = 4096;
/** Such a command may change the limits by which the next request is read. */
const ENDS_BATCH = FLAG.admin | FLAG.no_auth;

const NO_REQUESTS: Bytes[][] = [];

/**
 * Reads several requests before the first one runs, and warms their keys together, so that the cache misses overlap.
 * They then run in order, so this changes no result.
 */
export class LookAhead {
  private requests = NO_REQUESTS;
  private takenCount = 0;
  /** It follows the requests that were read before it. */
  private failure: ProtocolError | undefined = undefined;

  constructor(private readonly parser: RequestParser) {}

  /** As `RequestParser.next`. */
  next(client: Client): Bytes[] | undefined {
    const { parser, requests } = this;
    if (this.takenCount < requests.length) {
      const request = requests[this.takenCount++];
      if (this.takenCount === requests.length) this.requests = NO_REQUESTS;
      return request;
    }
    if (this.failure !== undefined) throw this.failure;
    const first = parser.next();
    if (first === undefined || parser.pendingBytes === 0 || client.db.keys.size < FEWEST_STORED_KEYS) return first;
    this.readBatch(client, first);
    return this.next(client);
  }

  private readBatch({ engine, db }: Client, first: Bytes[]): void {
    const { parser } = this;
    const endOffset = parser.offset + MOST_BYTES;
    const requests: Bytes[][] = [];
    const keys: Bytes[] = [];
    for (let request: Bytes[] | undefined = first; request !== undefined; request = this.readNext()) {
      requests.push(request);
      const command = engine.commands.resolve(request);
      if (command === undefined || command.flags & ENDS_BATCH) break;
      const { firstKey, keyStep } = command.likelyKeys;
      const end = command.likelyKeys.endIn(request);
      for (let at = firstKey; at < end && keys.length < MOST_KEYS; at += keyStep) keys.push(request[at]);
      if (keys.length === MOST_KEYS || requests.length === MOST_REQUESTS || parser.offset > endOffset) break;
    }
    db.warm(keys);
    this.requests = requests;
    this.takenCount = 0;
  }

  private readNext(): Bytes[] | undefined {
    try {
      return this.parser.next();
    } catch (thrown) {
      if (!(thrown instanceof ProtocolError)) throw thrown;
      this.failure = thrown;
      return undefined;
    }
  }
}
