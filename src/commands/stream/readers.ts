import type { Client } from '../../engine/client.js';
import { ErrorReply, error, NULL_ARRAY, type Reply } from '../../protocol/reply.js';
import type { Consumer, PendingEntry } from '../../store/types/stream/group.js';
import { countUp, LARGEST_ID, type StreamId, ZERO_ID } from '../../store/types/stream/id.js';
import type { StreamEntry } from '../../store/types/stream/node.js';
import { StreamValue } from '../../store/types/stream/stream.js';
import type { Bytes } from '../../support/bytes.js';
import { find } from '../kit/lookup.js';
import { deliver, logConsumer, logPosition, markActive, meetConsumer } from './delivery.js';
import { advanceGroup } from './progress.js';
import type { ReadRequest } from './read-request.js';
import { admitEntry, entryReply, type GroupAt, idArg, requireGroup } from './shared.js';

const KEY_GONE = new ErrorReply('UNBLOCKED the stream key no longer exists');
const GROUP_GONE = new ErrorReply('NOGROUP the consumer group this client was blocked on no longer exists');

/** One of the streams that a command reads. A read gives undefined if there is nothing to answer. */
export interface Reader {
  /** The id to ask for if the command runs again. */
  readonly idAgain: Bytes;
  readNow(): Reply[] | undefined;
  /** As Redis 7.0 does it, after a write to the key, which may hold anything by now. */
  readLater(): Reply[] | undefined;
}

function entriesAfter(client: Client, stream: StreamValue, id: StreamId, count: number): StreamEntry[] {
  return id.isBefore(stream.lastId) ? stream.range(id.next()!, LARGEST_ID, count, admitEntry(client)) : [];
}

/** An entry that came and went in one unit still wakes a reader, which then gets an empty list. */
const hasGrownPast = (stream: StreamValue, id: StreamId, earlierLastId: StreamId): boolean =>
  id.isBefore(stream.lastId) && !stream.lastId.equals(earlierLastId);

/** What `+` reads on from. */
function idBeforeLast({ engine }: Client, stream: StreamValue | undefined): StreamId {
  if (stream === undefined || (stream.size === 0 && engine.compat.lastEntryOfEmptyStream)) return ZERO_ID;
  const id = (engine.compat.lastEntrySkipsDeleted ? stream.lastEntry!.id : stream.lastId).previous();
  if (id === undefined) throw error('the stream last element ID is 0-0');
  return id;
}

export class PlainReader implements Reader {
  readonly idAgain: Bytes;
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
    if (id === '+' && client.knows('readsLastEntry')) this.after = idBeforeLast(client, this.stream);
    else this.after = id === '$' ? this.lastId : idArg(id);
    this.idAgain = id === '$' ? this.lastId.toString() : id;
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

export class GroupReader implements Reader {
  private readonly at: GroupAt;
  private readonly lastId: StreamId;
  /** Where the consumer's own pending entries start, or undefined for `>`, which asks for new ones. */
  private readonly historyStart: StreamId | undefined;

  constructor(
    private readonly client: Client,
    private readonly request: ReadRequest,
    key: Bytes,
    readonly idAgain: Bytes,
  ) {
    const id = idAgain;
    this.at = requireGroup(client, key, request.groupName!, ' in XREADGROUP with GROUP option');
    if (id === '$' || (id === '+' && client.knows('readsLastEntry'))) {
      throw error(
        `The ${id} ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer by ` +
          `specifying a proper ID, or use the > ID to get new messages. The ${id} ID would just return an empty result set.`,
      );
    }
    this.lastId = this.at.stream.lastId;
    this.historyStart = id === '>' ? undefined : idArg(id).next();
  }

  /** When the longest idle of the entries that could be claimed was delivered. */
  get earliestDeliveryMs(): number | undefined {
    const { stream, group } = this.at;
    for (const { id, deliveredAtMs } of group.longestIdle()) if (stream.has(id)) return deliveredAtMs;
    return undefined;
  }

  readNow(): Reply[] | undefined {
    const { client, request, historyStart } = this;
    const { compat } = client.engine;
    // As in Redis, a stream's history is read without CLAIM, and so is each stream after it.
    if (historyStart !== undefined) request.minIdleMs = undefined;
    const entries = historyStart === undefined ? this.readNew(this.at) : this.readHistory(historyStart);
    if (entries === undefined && compat.consumerActiveTimes) this.meet(this.at, false);
    // A stream that answers is one change, whatever it delivers.
    const isChange = entries !== undefined && !(compat.groupReadCountsDeliveries && historyStart !== undefined);
    client.wroteAsPropagated(isChange ? 1 : 0);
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
    const { compat } = client.engine;
    const { stream, group } = at;
    const { count, needsAck, minIdleMs } = request;
    const idle = minIdleMs === undefined ? [] : this.findIdle(minIdleMs);
    const entries = idle.length < count ? entriesAfter(client, stream, group.lastDeliveredId, count - idle.length) : [];
    if (idle.length + entries.length === 0 && !hasGrownPast(stream, group.lastDeliveredId, this.lastId))
      return undefined;
    const delivers = idle.length > 0 || (needsAck && entries.length > 0);
    const consumer = this.meet(at, delivers);
    const reply = this.claim(consumer, idle);
    for (const entry of entries) {
      const { id, fields } = entry;
      reply.push(minIdleMs === undefined ? entryReply(entry) : [id.toString(), fields, 0, 0]);
      advanceGroup(compat, at, id);
      if (needsAck) deliver(client, at, { id, consumer, deliveredAtMs: client.nowMs, deliveryCount: 1 });
    }
    if (delivers) markActive(client, at, consumer);
    if (entries.length > 0 && (!needsAck || compat.logsGroupPosition)) logPosition(client, at);
    return reply;
  }

  private findIdle(minIdleMs: number): PendingEntry[] {
    const { stream, group } = this.at;
    const idle: PendingEntry[] = [];
    for (const pending of group.longestIdle()) {
      if (idle.length === this.request.count || this.client.nowMs - pending.deliveredAtMs < minIdleMs) break;
      if (stream.has(pending.id)) idle.push(pending);
    }
    return idle;
  }

  private claim(consumer: Consumer, idle: readonly PendingEntry[]): Reply[] {
    const { client, at } = this;
    const admit = admitEntry(client);
    return idle.map(({ id, deliveredAtMs, deliveryCount }) => {
      const fields = at.stream.fieldsOf(id)!;
      admit({ id, fields });
      deliver(client, at, { id, consumer, deliveredAtMs: client.nowMs, deliveryCount: countUp(deliveryCount) });
      return [id.toString(), fields, client.nowMs - deliveredAtMs, deliveryCount];
    });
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

  private meet(at: GroupAt, logsDelivery: boolean): Consumer {
    const { consumerName } = this.request;
    if (!logsDelivery && at.group.consumer(consumerName) === undefined) logConsumer(this.client, at, consumerName);
    return meetConsumer(this.client, at, consumerName);
  }
}
