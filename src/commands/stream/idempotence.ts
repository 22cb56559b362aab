// XADD that adds a producer's message once, however often it is sent within the stream's window.
import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { NO_SUCH_KEY, SYNTAX_ERROR } from '../../engine/errors.js';
import { error, OK, type Reply } from '../../protocol/reply.js';
import { countUp, type StreamId } from '../../store/types/stream/id.js';
import { DEFAULT_WINDOW, isSameWindow, LARGEST_WINDOW, type Window } from '../../store/types/stream/producers.js';
import { StreamValue } from '../../store/types/stream/stream.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, integerArg } from '../kit/arguments.js';
import { family, UPDATES } from '../kit/family.js';
import { find } from '../kit/lookup.js';
import { fingerprintOf } from './fingerprint.js';
import { idArg } from './shared.js';

/** Stores a new stream, with the window that the settings name. */
export function createStream({ db, engine }: Client, key: Bytes): StreamValue {
  const stream = new StreamValue();
  const window = { seconds: engine.settings['stream-idmp-duration'], size: engine.settings['stream-idmp-maxsize'] };
  if (engine.compat.idempotentEntries && !isSameWindow(window, DEFAULT_WINDOW))
    stream.openProducers().configure(window);
  db.set(key, stream);
  return stream;
}

function remember(stream: StreamValue, producerName: Bytes, messageId: Bytes, entryId: StreamId): void {
  const producers = stream.openProducers();
  producers.remember(producerName, messageId, entryId);
  producers.setCounts(countUp(producers.addedCount), producers.duplicateCount);
}

/** The IDMP or IDMPAUTO option of one XADD. */
export class Sender {
  private readonly name: Bytes;
  private messageId: Bytes | undefined;

  static startsWith(client: Client, keyword: string, { remaining }: ArgumentCursor): boolean {
    const isOption = (keyword === 'idmp' && remaining >= 2) || (keyword === 'idmpauto' && remaining >= 1);
    return isOption && client.knows('idempotentEntries');
  }

  constructor(keyword: string, cursor: ArgumentCursor, earlier: Sender | undefined) {
    if (earlier !== undefined) throw error('syntax error, IDMP/IDMPAUTO specified multiple times');
    this.name = cursor.next();
    if (this.name === '') throw error(`syntax error, ${keyword.toUpperCase()} requires a non-empty producer ID`);
    this.messageId = keyword === 'idmp' ? cursor.next() : undefined;
    if (this.messageId === '') throw error('syntax error, IDMP requires a non-empty idempotent ID');
  }

  /** If the message is a repeat, counts and logs it, and gives the id of its entry. */
  findRepeated(
    client: Client,
    key: Bytes,
    stream: StreamValue,
    fields: Bytes[],
    asked: StreamId | undefined,
  ): StreamId | undefined {
    this.messageId ??= fingerprintOf(fields);
    const { name, messageId } = this;
    stream.producers?.forgetExpired(client.isTrusted ? Number(asked?.ms ?? 0) : client.nowMs);
    const id = client.isTrusted ? loggedRepeat(stream, asked) : stream.producers?.entryIdOf(name, messageId);
    if (id === undefined) return undefined;
    const producers = stream.openProducers();
    producers.setCounts(producers.addedCount, countUp(producers.duplicateCount));
    client.wrote(1);
    // With the old id, a reader that has forgotten the message cannot add it again.
    client.propagate(['XADD', key, 'IDMP', name, messageId, id.toString(), ...fields]);
    return id;
  }

  /** After `findRepeated` has found nothing. */
  remember(stream: StreamValue, entryId: StreamId): void {
    remember(stream, this.name, this.messageId!, entryId);
  }
}

/** Whoever wrote the log has decided, by its own clock. A repeat has no new id there. */
const loggedRepeat = ({ lastId }: StreamValue, asked: StreamId | undefined): StreamId | undefined =>
  asked !== undefined && lastId.isBefore(asked) ? undefined : (asked ?? lastId);

export function producerFacts(client: Client, { producers }: StreamValue): Record<string, Reply> {
  producers?.forgetExpired(client.nowMs);
  const { seconds, size } = producers?.window ?? DEFAULT_WINDOW;
  return {
    'idmp-duration': seconds,
    'idmp-maxsize': size,
    'pids-tracked': producers?.size ?? 0,
    'iids-tracked': producers?.receiptCount ?? 0,
    'iids-added': producers?.addedCount ?? 0,
    'iids-duplicates': producers?.duplicateCount ?? 0,
  };
}

const WINDOW_OPTIONS = new Map<string, { part: keyof Window; unit: string }>([
  ['idmp-duration', { part: 'seconds', unit: 'seconds' }],
  ['idmp-maxsize', { part: 'size', unit: 'entries' }],
]);

function readWindow(args: Bytes[]): Partial<Window> {
  const window: { seconds?: number; size?: number } = {};
  if (args.length === 2) throw error('At least one parameter must be specified');
  for (const cursor = new ArgumentCursor(args, 2); cursor.remaining > 0; ) {
    const keyword = cursor.keyword();
    const option = WINDOW_OPTIONS.get(keyword);
    if (option === undefined || cursor.remaining === 0) throw SYNTAX_ERROR;
    const { part, unit } = option;
    if (part in window) throw error(`${keyword.toUpperCase()} specified multiple times`);
    const value = integerArg(cursor.next());
    if (value < 1 || value > LARGEST_WINDOW[part]) {
      throw error(`${keyword.toUpperCase()} must be between 1 and ${LARGEST_WINDOW[part]} ${unit}`);
    }
    window[part] = value;
  }
  return window;
}

function configure(client: Client, args: Bytes[]): Reply {
  const stream = find(client, args[1], StreamValue);
  if (stream === undefined) return NO_SUCH_KEY;
  const old = stream.producers?.window ?? DEFAULT_WINDOW;
  const window = { ...old, ...readWindow(args) };
  if (isSameWindow(window, old)) return OK;
  stream.openProducers().configure(window);
  client.wrote(1);
  return OK;
}

/** How a rewritten log of Redis restores what a stream remembers. */
function record(client: Client, [, key, producerName, messageId, idText]: Bytes[]): Reply {
  const id = idArg(idText);
  if (producerName === '') return error('producer ID must be non-empty');
  if (messageId === '') return error('idempotent ID must be non-empty');
  const stream = find(client, key, StreamValue);
  if (stream === undefined) return NO_SUCH_KEY;
  if (!client.isTrusted) {
    if (!stream.has(id)) return error('No such message in stream');
    stream.producers?.forgetExpired(client.nowMs);
    const known = stream.producers?.entryIdOf(producerName, messageId);
    if (known?.equals(id)) return OK;
    if (known !== undefined) return error('IID already exists for this producer with a different stream ID');
  }
  remember(stream, producerName, messageId, id);
  client.wrote(1);
  return OK;
}

export const idempotenceCommands: readonly CommandDeclaration[] = family('stream', [
  { name: 'xcfgset', since: 'redis-8.6', arity: -2, flags: 'write fast', keys: UPDATES, run: configure },
  { name: 'xidmprecord', since: 'redis-8.6', arity: 5, flags: 'write denyoom fast', keys: UPDATES, run: record },
]);
