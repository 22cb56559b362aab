import type { Client } from '../../engine/client.js';
import { BLOCKED, type CommandDeclaration, type Outcome } from '../../engine/command.js';
import { keysAfter } from '../../engine/key-specs.js';
import type { Cancel } from '../../engine/platform.js';
import { map, NULL_ARRAY, type Reply } from '../../protocol/reply.js';
import { StreamValue } from '../../store/types/stream/stream.js';
import type { Bytes } from '../../support/bytes.js';
import { wholly } from '../kit/wholly.js';
import { findKeys, parseRequest, type ReadRequest } from './read-request.js';
import { GroupReader, PlainReader, type Reader } from './readers.js';

/** What a client that was blocked gets at most from Redis 7.0, if it named no COUNT. */
const DEFAULT_COUNT_AFTER_BLOCKING = 1000;
/** A blocked CLAIM looks again after its idle time, since others may have read meanwhile, but no sooner than this. */
const SHORTEST_RECHECK_MS = 100;

const byKeyReply = (client: Client, pairs: Reply[][]): Reply => (client.protocol === 3 ? map(pairs.flat()) : pairs);

/** One XREAD or XREADGROUP, until it has its answer. */
class StreamRead {
  private readers: Reader[] = [];
  private cancelAlarm: Cancel | undefined = undefined;

  constructor(
    private readonly client: Client,
    private readonly request: ReadRequest,
  ) {}

  run(): Outcome {
    const { client, request } = this;
    const { keys, ids, timeoutMs } = request;
    const reply = this.attempt(ids);
    if (reply !== undefined || timeoutMs === undefined) return reply ?? NULL_ARRAY;
    const outcome = client.engine.blocking.block(client, {
      keys,
      timeoutMs,
      needsKeys: request.groupName !== undefined,
      onTimeout: () => NULL_ARRAY,
      serve: (key) => (client.engine.compat.streamReadsRunAgain ? this.runAgain(key) : this.readOne(key)),
      onEnd: () => this.cancelAlarm?.(),
    });
    if (outcome === BLOCKED) this.awaitIdleEntries();
    return outcome;
  }

  private attempt(ids: readonly Bytes[]): Reply | undefined {
    const { client, request } = this;
    const { keys, groupName } = request;
    this.readers = keys.map(
      (key, at) => new (groupName === undefined ? PlainReader : GroupReader)(client, request, key, ids[at]),
    );
    const found: Reply[][] = [];
    for (let at = 0; at < keys.length; at++) {
      // Redis looks each key up a second time, which shows in its statistics.
      client.countRead(keys[at], client.db.peek(keys[at]));
      const entries = this.readers[at].readNow();
      if (entries !== undefined) found.push([keys[at], entries]);
    }
    return found.length > 0 ? byKeyReply(client, found) : undefined;
  }

  private runAgain(key: Bytes): Reply | undefined {
    const isGrouped = this.request.groupName !== undefined;
    if (!isGrouped && !(this.client.db.peek(key) instanceof StreamValue)) return undefined;
    const reply = this.attempt(this.readers.map(({ idAgain }) => idAgain));
    if (reply === undefined) this.awaitIdleEntries();
    return reply;
  }

  private readOne(key: Bytes): Reply | undefined {
    const { client, request } = this;
    if (request.count === Infinity) request.count = DEFAULT_COUNT_AFTER_BLOCKING;
    const entries = this.readers[request.keys.indexOf(key)].readLater();
    return entries && byKeyReply(client, [[key, entries]]);
  }

  private awaitIdleEntries(): void {
    const { minIdleMs, keys } = this.request;
    if (minIdleMs === undefined) return;
    const { engine, dbIndex, nowMs } = this.client;
    let atMs = nowMs + Math.max(minIdleMs, SHORTEST_RECHECK_MS);
    for (const { earliestDeliveryMs = Infinity } of this.readers as GroupReader[]) {
      atMs = Math.min(atMs, earliestDeliveryMs + minIdleMs);
    }
    const wake = (): void => engine.dispatcher.runUnit(() => engine.blocking.wake(dbIndex, keys[0]));
    this.cancelAlarm?.();
    this.cancelAlarm = engine.clock.setAlarm(atMs, () => engine.dispatcher.whenIdle(wake));
  }
}

const read = (client: Client, args: Bytes[], isGrouped: boolean): Outcome =>
  new StreamRead(client, parseRequest(client, args, isGrouped)).run();

export const streamReadingCommands: readonly CommandDeclaration[] = [
  {
    name: 'xread',
    arity: -4,
    flags: 'readonly blocking',
    categories: 'stream',
    keys: [keysAfter('STREAMS', 1, 'RO access', -1, 2)],
    findKeys,
    run: (client, args) => read(client, args, false),
  },
  {
    name: 'xreadgroup',
    arity: -7,
    flags: 'write blocking',
    categories: 'stream',
    keys: [keysAfter('STREAMS', 4, 'RO access', -1, 2)],
    findKeys,
    run: wholly((client, args) => read(client, args, true)),
  },
];
