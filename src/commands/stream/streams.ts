import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { NO_SUCH_KEY, SYNTAX_ERROR, wrongArity } from '../../engine/errors.js';
import { error, NULL_ARRAY, OK, type Reply } from '../../protocol/reply.js';
import { LARGEST_ID, StreamId, type WideInteger, ZERO_ID } from '../../store/types/stream/id.js';
import { StreamValue } from '../../store/types/stream/stream.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, int64Arg, integerArg } from '../kit/arguments.js';
import { family, INSPECTS, isLogging, RANDOM_OUTPUT, READS, REMOVES, UPDATES } from '../kit/family.js';
import { find } from '../kit/lookup.js';
import { streamDeletingCommands } from './deleting.js';
import { createStream, idempotenceCommands, Sender } from './idempotence.js';
import { admitEntry, endArg, entryReply, idArg, startArg } from './shared.js';
import { Trimming } from './trimming.js';

const ID_TOO_SMALL = error('The ID specified in XADD is equal or smaller than the target stream top item');
const OWN_ID_WITH_SENDER = error('syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs');

/** `asked` is undefined for `*`, and only its time counts for `ms-*`. */
function newId(client: Client, lastId: StreamId, asked: StreamId | undefined, isPartial: boolean): StreamId {
  if (lastId.equals(LARGEST_ID)) throw error('The stream has exhausted the last possible ID, unable to add more items');
  if (asked === undefined) return client.nowMs > lastId.ms ? new StreamId(client.nowMs, 0) : lastId.next()!;
  const id = isPartial && asked.ms === lastId.ms ? lastId.next()! : asked;
  if (id.ms !== asked.ms || !lastId.isBefore(id)) throw ID_TOO_SMALL;
  return id;
}

function addEntry(client: Client, args: Bytes[]): Reply {
  const key = args[1];
  const cursor = new ArgumentCursor(args, 2);
  const trimming = new Trimming();
  let createsStream = true;
  let sender: Sender | undefined;
  let idText: Bytes | undefined;
  while (idText === undefined && cursor.remaining > 0) {
    const keyword = cursor.keyword();
    if (keyword === 'nomkstream') createsStream = false;
    else if (Sender.startsWith(client, keyword, cursor)) sender = new Sender(keyword, cursor, sender);
    else if (!trimming.read(client, keyword, cursor)) idText = keyword;
  }
  const isPartial = idText?.endsWith('-*') === true;
  const asked =
    idText === undefined || idText === '*' ? undefined : idArg(isPartial ? `${idText.slice(0, -1)}0` : idText);
  if (sender !== undefined && asked !== undefined && !client.isTrusted) throw OWN_ID_WITH_SENDER;
  trimming.settle(client, false);
  if (cursor.remaining === 0 || cursor.remaining % 2 === 1) throw wrongArity('xadd');
  if (asked?.isZero && !isPartial) throw error('The ID specified in XADD must be greater than 0-0');

  const stream = find(client, key, StreamValue) ?? (createsStream ? createStream(client, key) : undefined);
  if (stream === undefined) return null;
  const fields = args.slice(cursor.position);
  const earlierId = sender?.findRepeated(client, key, stream, fields, asked);
  if (earlierId !== undefined) return earlierId.toString();
  const id = newId(client, stream.lastId, asked, isPartial);
  stream.append(id, fields, !stream.nodes.last?.hasRoomFor(fields, client.engine.settings));
  sender?.remember(stream, id);
  client.changed(key, 'stream', 'xadd', 1);
  if (trimming.isAsked && trimming.apply(stream) > 0) client.announce(key, 'stream', 'xtrim');

  const reply = id.toString();
  if (!isLogging(client)) return reply;
  const logged = args.slice();
  if (asked === undefined || isPartial) logged[cursor.position - 1] = reply;
  trimming.log(client, logged, stream);
  return reply;
}

function trim(client: Client, args: Bytes[]): number {
  const cursor = new ArgumentCursor(args, 2);
  const trimming = new Trimming();
  while (cursor.remaining > 0) if (!trimming.read(client, cursor.keyword(), cursor)) throw SYNTAX_ERROR;
  trimming.settle(client, true);
  const stream = find(client, args[1], StreamValue);
  if (stream === undefined) return 0;
  const removed = trimming.apply(stream);
  if (removed === 0) return 0;
  client.changed(args[1], 'stream', 'xtrim', removed);
  trimming.log(client, args.slice(), stream);
  return removed;
}

function readRange(client: Client, args: Bytes[], isReversed: boolean): Reply {
  const start = startArg(args[isReversed ? 3 : 2]);
  const end = endArg(args[isReversed ? 2 : 3]);
  const cursor = new ArgumentCursor(args, 4);
  let count = Infinity;
  while (cursor.accept('count')) count = integerArg(cursor.next());
  cursor.expectEnd();
  const stream = find(client, args[1], StreamValue);
  if (stream === undefined) return [];
  if (count <= 0) return NULL_ARRAY;
  return stream[isReversed ? 'reverseRange' : 'range'](start, end, count, admitEntry(client)).map(entryReply);
}

function setLastId(client: Client, args: Bytes[]): Reply {
  const tooSmall = (than: string): Reply => error(`The ID specified in XSETID is smaller than ${than}`);
  const id = idArg(args[2]);
  let entriesAdded: WideInteger | undefined;
  let maxDeletedId = ZERO_ID;
  for (const cursor = new ArgumentCursor(args, 3); cursor.remaining > 0; ) {
    if (cursor.accept('entriesadded')) {
      entriesAdded = int64Arg(cursor.next());
      if (entriesAdded < 0) return error('entries_added must be positive');
    } else if (cursor.accept('maxdeletedid')) {
      maxDeletedId = idArg(cursor.next());
      if (id.isBefore(maxDeletedId)) return tooSmall('the provided max_deleted_entry_id');
    } else return SYNTAX_ERROR;
  }
  const stream = find(client, args[1], StreamValue);
  if (stream === undefined) return NO_SUCH_KEY;
  if (client.engine.compat.lastIdCoversDeleted && !client.isTrusted && id.isBefore(stream.maxDeletedId)) {
    return tooSmall('current max_deleted_entry_id');
  }
  if (stream.lastEntry !== undefined && id.isBefore(stream.lastEntry.id)) return tooSmall('the target stream top item');
  if (entriesAdded !== undefined && entriesAdded < stream.size) {
    return error('The entries_added specified in XSETID is smaller than the target stream length');
  }
  stream.setCounters(id, entriesAdded ?? stream.entriesAdded, maxDeletedId.isZero ? stream.maxDeletedId : maxDeletedId);
  client.wrote(1);
  client.announce(args[1], 'stream', 'xsetid');
  return OK;
}

export const streamCommands: readonly CommandDeclaration[] = family('stream', [
  { name: 'xadd', arity: -5, flags: 'write denyoom fast', tips: RANDOM_OUTPUT, keys: UPDATES, run: addEntry },
  { name: 'xsetid', arity: -3, flags: 'write denyoom fast', keys: UPDATES, run: setLastId },
  { name: 'xtrim', arity: -4, flags: 'write', tips: RANDOM_OUTPUT, keys: REMOVES, run: trim },
  ...streamDeletingCommands,
  ...idempotenceCommands,
  { name: 'xrange', arity: -4, flags: 'readonly', keys: READS, run: (client, args) => readRange(client, args, false) },
  {
    name: 'xrevrange',
    arity: -4,
    flags: 'readonly',
    keys: READS,
    run: (client, args) => readRange(client, args, true),
  },
  {
    name: 'xlen',
    arity: 2,
    flags: 'readonly fast',
    keys: INSPECTS,
    run: (client, args) => find(client, args[1], StreamValue)?.size ?? 0,
  },
]);
