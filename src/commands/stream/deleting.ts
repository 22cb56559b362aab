import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { keyAt } from '../../engine/key-specs.js';
import { error } from '../../protocol/reply.js';
import type { StreamId } from '../../store/types/stream/id.js';
import { StreamValue } from '../../store/types/stream/stream.js';
import type { Bytes } from '../../support/bytes.js';
import { INT64_MAX } from '../../support/integers.js';
import { ArgumentCursor, rangedIntegerArg } from '../kit/arguments.js';
import { family, REMOVES } from '../kit/family.js';
import { asKind, find, read } from '../kit/lookup.js';
import { isReferencePolicy, type ReferencePolicy, References } from './references.js';
import { idArg } from './shared.js';

// What XDELEX and XACKDEL answer for each id.
const NOT_FOUND = -1;
const DELETED = 1;
const STILL_NEEDED = 2;

function deleteEntry(stream: StreamValue, id: StreamId): boolean {
  if (!stream.delete(id)) return false;
  if (stream.maxDeletedId.isBefore(id)) stream.setCounters(stream.lastId, stream.entriesAdded, id);
  return true;
}

function deleteEntries(client: Client, args: Bytes[]): number {
  const stream = find(client, args[1], StreamValue);
  if (stream === undefined) return 0;
  const sizeBefore = stream.size;
  for (const id of args.slice(2).map((arg) => idArg(arg))) deleteEntry(stream, id);
  if (stream.size < sizeBefore) client.changed(args[1], 'stream', 'xdel', sizeBefore - stream.size);
  return sizeBefore - stream.size;
}

function readOptions(args: Bytes[], start: number): { policy: ReferencePolicy; ids: Bytes[] } {
  let policy: ReferencePolicy | undefined;
  let ids: Bytes[] | undefined;
  for (const cursor = new ArgumentCursor(args, start); cursor.remaining > 0; ) {
    const keyword = cursor.keyword();
    if (policy === undefined && isReferencePolicy(keyword)) policy = keyword;
    else if (keyword === 'ids' && cursor.remaining > 0) {
      const count = rangedIntegerArg(cursor.next(), 1, INT64_MAX, error('Number of IDs must be a positive integer'));
      if (count > cursor.remaining) throw error('The `numids` parameter must match the number of arguments');
      ids = cursor.take(count);
    } else throw SYNTAX_ERROR;
  }
  if (ids === undefined) throw error('IDS option is required');
  return { policy: policy ?? 'keepref', ids };
}

/** Logs plain XACK and XDEL, so that older servers can read the log. */
function report(client: Client, key: Bytes, references: References, deleted: StreamId[], changeCount: number): void {
  client.wroteAsPropagated(changeCount);
  references.log(client, key);
  if (deleted.length === 0) return;
  client.changed(key, 'stream', 'xdel', 0);
  client.propagate(['XDEL', key, ...deleted.map(String)]);
}

function deleteByPolicy(client: Client, args: Bytes[]): number[] {
  const stream = find(client, args[1], StreamValue);
  const { policy, ids } = readOptions(args, 2);
  if (stream === undefined) return ids.map(() => NOT_FOUND);
  const references = new References(stream, policy);
  const deleted: StreamId[] = [];
  const results = ids
    .map((arg) => idArg(arg))
    .map((id) => {
      if (!references.letGo(id)) return STILL_NEEDED;
      if (!deleteEntry(stream, id)) return NOT_FOUND;
      deleted.push(id);
      return DELETED;
    });
  report(client, args[1], references, deleted, deleted.length);
  return results;
}

function acknowledgeAndDelete(client: Client, args: Bytes[]): number[] {
  const stream = asKind(read(client, args[1]), StreamValue);
  const { policy, ids } = readOptions(args, 3);
  const group = stream?.group(args[2]);
  if (stream === undefined || group === undefined) return ids.map(() => NOT_FOUND);
  const references = new References(stream, policy);
  const deleted: StreamId[] = [];
  const results = ids
    .map((arg) => idArg(arg))
    .map((id) => {
      if (!references.drop(group, id)) return NOT_FOUND;
      if (!references.letGo(id)) return STILL_NEEDED;
      if (deleteEntry(stream, id)) deleted.push(id);
      return DELETED;
    });
  report(client, args[1], references, deleted, results.filter((result) => result !== NOT_FOUND).length);
  return results;
}

export const streamDeletingCommands: readonly CommandDeclaration[] = family('stream', [
  { name: 'xdel', arity: -3, flags: 'write fast', keys: REMOVES, run: deleteEntries },
  { name: 'xdelex', since: 'redis-8.2', arity: -5, flags: 'write fast', keys: REMOVES, run: deleteByPolicy },
  {
    name: 'xackdel',
    since: 'redis-8.2',
    arity: -6,
    flags: 'write fast',
    keys: [keyAt(1, 'RW update delete')],
    run: acknowledgeAndDelete,
  },
]);
