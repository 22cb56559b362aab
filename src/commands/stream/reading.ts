import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Outcome } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { type KeyUse, keysAfter } from '../../engine/key-specs.js';
import { ErrorReply, error, map, NULL_ARRAY, type Reply } from '../../protocol/reply.js';
import type { Consumer } from '../../store/types/stream/group.js';
import { countUp, LARGEST_ID, plus, type StreamId, ZERO_ID } from '../../store/types/stream/id.js';
import type { StreamEntry } from '../../store/types/stream/node.js';
import { StreamValue } from '../../store/types/stream/stream.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { INT64_MAX } from '../../support/integers.js';
import { ArgumentCursor, int64Arg, integerArg } from '../kit/arguments.js';
import { find } from '../kit/lookup.js';
import { wholly } from '../kit/wholly.js';
import { advanceGroup, deliver, logPosition, meetConsumer } from './delivery.js';
import { admitEntry, entryReply, type GroupAt, idArg, requireGroup } from './shared.js';

/** What a client that was blocked gets at most, if it named no COUNT. */
const DEFAULT_COUNT_AFTER_BLOCKING = 1000;

const KEY_GONE = new ErrorReply('UNBLOCKED the stream key no longer exists');
const GROUP_GONE = new ErrorReply('NOGROUP the consumer group this client was blocked on no longer exists');

interface ReadRequest {
  keys: Bytes[];
  ids: Bytes[];
  count: number;
  timeoutMs: number | undefined;
  groupName: Bytes | undefined;
  consumerName: Bytes;
  needsAck: boolean;
}

/** One of the streams that a command reads. A read gives undefined if there is nothing to answer. */
interface Reader {
  readNow(): Reply[] | undefined;
  /** After a write to the key, which may hold anything by now. */
  readLater(): Reply[] | undefined;
}

function blockTimeoutArg(client: Client, name: Bytes, arg: Bytes): number {
  if (client.kind === 'script') throw error(`${name} command is not allowed with BLOCK option from scripts`);
  const timeoutMs = int64Arg(arg, error('timeout is not an integer or out of range'));
  if (timeoutMs < 0) throw error('timeout is negative');
  if (plus(timeoutMs, client.nowMs) > INT64_MAX) throw error('timeout is out of range');
  return Number(timeoutMs);
}

function parseRequest(client: Client, args: Bytes[], isGrouped: boolean): ReadRequest {
  const request: ReadRequest = {
    keys: [],
    ids: [],
    count: Infinity,
    timeoutMs: undefined,
    groupName: undefined,
    consumerName: '',
    needsAck: true,
  };
  const cursor = new ArgumentCursor(args, 1);
  for (let keyword = cursor.keyword(); keyword !== 'streams'; keyword = cursor.keyword()) {
    const isGroupOption = keyword === 'noack' || (keyword === 'group' && cursor.remaining >= 2);
    if (isGroupOption && !isGrouped) {
      throw error(`The ${keyword.toUpperCase()} option is only supported by XREADGROUP. You called XREAD instead.`);
    }
    if (keyword === 'block') request.timeoutMs = blockTimeoutArg(client, args[0], cursor.next());
    else if (keyword === 'count') request.count = Math.max(0, integerArg(cursor.next())) || Infinity;
    else if (keyword === 'group') [request.groupName, request.consumerName] = cursor.take(2);
    else if (keyword === 'noack') request.needsAck = false;
    else throw SYNTAX_ERROR;
  }
  if (cursor.remaining === 0) throw SYNTAX_ERROR;
  if (cursor.remaining % 2 === 1) {
    throw error("Unbalanced XREAD list of streams: for each stream key an ID or '$' must be specified.");
  }
  if (isGrouped && request.groupName === undefined) throw error('Missing GROUP option for XREADGROUP');
  request.keys = cursor.take(cursor.remaining / 2);
  request.ids = cursor.take();
  return request;
}

function entriesAfter(client: Client, stream: StreamValue, id: StreamId, count: number): StreamEntry[] {
  return id.isBefore(stream.lastId) ? stream.range(id.next()!, LARGEST_ID, count, admitEntry(client)) : [];
}

/** An entry that came and went in one unit still wakes a reader, which then gets an empty list. */
const hasGrownPast = (stream: StreamValue, id: StreamId, earlierLastId: StreamId): boolean =>
  id.isBefore(stream.lastId) && !stream.lastId.equals(earlierLastId);

class PlainReader implements Reader {
  private readonly stream: StreamValue | undefined;
  private readonly lastId: StreamId;
  private readonly after: StreamId;

  constructor(
    private readonly client: Client,
    private readonly request: ReadRequest,
    private readonly key: Bytes,
    id: Bytes,
  ) {
    this.stream = find(client, key, StreamValue);
    if (id === '>') {
      throw error('The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.');
    }
    this.lastId = this.stream?.lastId ?? ZERO_ID;
    this.after = id === '$' ? this.lastId : idArg(id);
  }

  readNow(): Reply[] | undefined {
    return this.stream && this.read(this.stream);
  }

  readLater(): Reply[] | undefined {
    const stream = this.client.db.get(this.key);
    return stream instanceof StreamValue ? this.read(stream) : undefined;
  }

  private read(stream: StreamValue): Reply[] | undefined {
    const entries = entriesAfter(this.client, stream, this.after, this.request.count);
    return entries.length > 0 || hasGrownPast(stream, this.after, this.lastId) ? entries.map(entryReply) : undefined;
  }
}

class GroupReader implements Reader {
  private readonly at: GroupAt;
  private readonly lastId: StreamId;
  /** Where the consumer's own pending entries start, or undefined for `>`, which asks for new ones. */
  private readonly historyStart: StreamId | undefined;

  constructor(
    private readonly client: Client,
    private readonly request: ReadRequest,
    key: Bytes,
    id: Bytes,
  ) {
    this.at = requireGroup(client, key, request.groupName!, ' in XREADGROUP with GROUP option');
    if (id === '$') {
      throw error(
        'The $ ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer by ' +
          'specifying a proper ID, or use the > ID to get new messages. The $ ID would just return an empty result set.',
      );
    }
    this.lastId = this.at.stream.lastId;
    this.historyStart = id === '>' ? undefined : idArg(id).next();
  }

  readNow(): Reply[] | undefined {
    const entries = this.historyStart === undefined ? this.readNew(this.at) : this.readHistory(this.historyStart);
    // As in Redis, a stream that answers at once is one change, whatever it delivers, and one that answers later is none.
    if (entries !== undefined) this.client.wroteAsPropagated(1);
    return entries;
  }

  readLater(): Reply[] | undefined {
    const { key } = this.at;
    const stream = this.client.db.get(key);
    if (!(stream instanceof StreamValue)) throw KEY_GONE;
    const group = stream.group(this.at.group.name);
    if (group === undefined) throw GROUP_GONE;
    return this.readNew({ key, stream, group });
  }

  private readNew(at: GroupAt): Reply[] | undefined {
    const { client, request } = this;
    const { stream, group } = at;
    const entries = entriesAfter(this.client, stream, group.lastDeliveredId, request.count);
    if (entries.length === 0 && !hasGrownPast(stream, group.lastDeliveredId, this.lastId)) return undefined;
    const reply = entries.map(entryReply);
    const consumer = this.meet(at, request.needsAck && entries.length > 0);
    for (const { id } of entries) {
      advanceGroup(at, id);
      if (request.needsAck) deliver(client, at, { id, consumer, deliveredAtMs: client.nowMs, deliveryCount: 1 });
    }
    if (!request.needsAck && entries.length > 0) logPosition(client, at);
    return reply;
  }

  private readHistory(start: StreamId): Reply[] {
    const { client, at } = this;
    const admit = admitEntry(client);
    const consumer = this.meet(at, false);
    return consumer.pending.range(start, LARGEST_ID, this.request.count).map(({ id, deliveryCount }) => {
      const fields = at.stream.fieldsOf(id);
      if (fields !== undefined) {
        admit({ id, fields });
        deliver(client, at, { id, consumer, deliveredAtMs: client.nowMs, deliveryCount: countUp(deliveryCount) });
      }
      return [id.toString(), fields ?? NULL_ARRAY];
    });
  }

  /** A logged delivery creates its consumer. Without one, a new consumer has to be logged by itself. */
  private meet(at: GroupAt, logsDelivery: boolean): Consumer {
    const { consumerName } = this.request;
    if (!logsDelivery && at.group.consumer(consumerName) === undefined) {
      this.client.propagate(['XGROUP', 'CREATECONSUMER', at.key, at.group.name, consumerName]);
    }
    return meetConsumer(this.client, at, consumerName);
  }
}

const byKeyReply = (client: Client, pairs: Reply[][]): Reply => (client.protocol === 3 ? map(pairs.flat()) : pairs);

function read(client: Client, args: Bytes[], isGrouped: boolean): Outcome {
  const request = parseRequest(client, args, isGrouped);
  const { keys, ids, timeoutMs } = request;
  const readers: Reader[] = keys.map(
    (key, at) => new (isGrouped ? GroupReader : PlainReader)(client, request, key, ids[at]),
  );
  const found: Reply[][] = [];
  for (let at = 0; at < keys.length; at++) {
    // Redis looks each key up a second time, which shows in its statistics.
    client.countRead(keys[at], client.db.peek(keys[at]));
    const entries = readers[at].readNow();
    if (entries !== undefined) found.push([keys[at], entries]);
  }
  if (found.length > 0) return byKeyReply(client, found);
  if (timeoutMs === undefined) return NULL_ARRAY;
  if (request.count === Infinity) request.count = DEFAULT_COUNT_AFTER_BLOCKING;
  const serve = (key: Bytes): Reply | undefined => {
    const entries = readers[keys.indexOf(key)].readLater();
    return entries && byKeyReply(client, [[key, entries]]);
  };
  return client.engine.blocking.block(client, { keys, timeoutMs, onTimeout: () => NULL_ARRAY, serve });
}

const KEY_FLAGS = ['RO', 'access'];
const OPTION_WIDTHS = new Map([
  ['block', 2],
  ['count', 2],
  ['group', 3],
  ['noack', 1],
]);

/** Walks the options, since a group or consumer may be called `streams`. */
function findKeys(args: readonly Bytes[]): KeyUse[] {
  let at = 1;
  while (at < args.length && OPTION_WIDTHS.has(lowerAscii(args[at]))) at += OPTION_WIDTHS.get(lowerAscii(args[at]))!;
  const length = (args.length - at - 1) / 2;
  if (length <= 0 || !Number.isInteger(length) || lowerAscii(args[at]) !== 'streams') return [];
  return Array.from({ length }, (_, offset) => ({ index: at + 1 + offset, flags: KEY_FLAGS }));
}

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
