import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { NO_SUCH_KEY, SYNTAX_ERROR } from '../../engine/errors.js';
import { keyAt, keyRange } from '../../engine/key-specs.js';
import { requireRoomToStore } from '../../engine/room.js';
import { error, OK, type Reply, status } from '../../protocol/reply.js';
import type { Database } from '../../store/database.js';
import { typeOfValue, type Value } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import type { Int64 } from '../../support/integers.js';
import { ArgumentCursor, int32Arg } from '../kit/arguments.js';
import { family, INSPECTS, READS, READS_AND_UPDATES, TAKES } from '../kit/family.js';
import { announceReplaced, inspect, read, typeToReplace } from '../kit/lookup.js';
import { databaseAt } from './databases.js';

const SAME_OBJECT = error('source and destination objects are the same');
const SUMMED_OVER_SHARDS = 'request_policy:multi_shard response_policy:agg_sum';

function deleteKeys(client: Client, args: Bytes[]): number {
  let count = 0;
  for (let at = 1; at < args.length; at++) {
    if (!client.db.delete(args[at])) continue;
    client.changed(args[at], 'generic', 'del', 1);
    count++;
  }
  return count;
}

function countKeys(client: Client, args: Bytes[], lookUp: typeof read): number {
  let count = 0;
  for (let at = 1; at < args.length; at++) if (lookUp(client, args[at]) !== undefined) count++;
  return count;
}

function typeOfKey(client: Client, args: Bytes[]): Reply {
  const value = inspect(client, args[1]);
  return status(value === undefined ? 'none' : typeOfValue(value));
}

/** Whatever was at the key is deleted first, so the key counts as new. */
function place(db: Database, key: Bytes, value: Value, expiresAtMs: Int64 | undefined): void {
  db.delete(key);
  db.set(key, value, expiresAtMs);
}

function relocate(source: Database, from: Bytes, target: Database, to: Bytes): void {
  const expiresAtMs = source.expiresAtMs(from);
  const stamp = source.stampOf(from);
  place(target, to, source.take(from), expiresAtMs);
  target.setStamp(to, stamp);
}

function rename(client: Client, [, from, to]: Bytes[], replaces: boolean): boolean {
  const value = client.lookup(from);
  if (value === undefined) throw NO_SUCH_KEY;
  if (from === to || (!replaces && client.lookup(to) !== undefined)) return false;
  const oldType = typeToReplace(client, client.db, to);
  relocate(client.db, from, client.db, to);
  client.changed(from, 'generic', 'rename_from', 0);
  client.changed(to, 'generic', 'rename_to', 1);
  announceReplaced(client, to, oldType, value);
  return true;
}

function move(client: Client, [, key, index]: Bytes[]): number {
  const target = databaseAt(client, int32Arg(index));
  if (target === client.db) throw SAME_OBJECT;
  if (client.lookup(key) === undefined || target.get(key) !== undefined) return 0;
  relocate(client.db, key, target, key);
  client.changed(key, 'generic', 'move_from', 0);
  client.changed(key, 'generic', 'move_to', 1, target.index);
  return 1;
}

function copy(client: Client, args: Bytes[]): number {
  const [, from, to] = args;
  let target = client.db;
  let replaces = false;
  for (const rest = new ArgumentCursor(args, 3); rest.remaining > 0; ) {
    if (rest.accept('replace')) replaces = true;
    else if (rest.accept('db')) target = databaseAt(client, int32Arg(rest.next()));
    else throw SYNTAX_ERROR;
  }
  if (target === client.db && from === to) throw SAME_OBJECT;
  const value = read(client, from);
  if (value === undefined || (!replaces && target.get(to) !== undefined)) return 0;
  requireRoomToStore(client, client.db.bytesOf(from));
  const oldType = typeToReplace(client, target, to);
  place(target, to, typeof value === 'object' ? value.clone() : value, client.db.expiresAtMs(from));
  client.changed(to, 'generic', 'copy_to', 1, target.index);
  announceReplaced(client, to, oldType, value, target.index);
  return 1;
}

const deleter = (name: string, flags: string): CommandDeclaration => ({
  name,
  arity: -2,
  flags,
  tips: SUMMED_OVER_SHARDS,
  keys: [keyRange(1, -1, 'RM delete')],
  run: deleteKeys,
});

const keyCounter = (name: string, lookUp: typeof read): CommandDeclaration => ({
  name,
  arity: -2,
  flags: 'readonly fast',
  tips: SUMMED_OVER_SHARDS,
  keys: [keyRange(1, -1, 'RO')],
  run: (client, args) => countKeys(client, args, lookUp),
});

export const keyCommands: readonly CommandDeclaration[] = family('keyspace', [
  deleter('del', 'write quick'),
  deleter('unlink', 'write fast'),
  keyCounter('exists', inspect),
  keyCounter('touch', read),
  { name: 'type', arity: 2, flags: 'readonly fast', keys: INSPECTS, run: typeOfKey },
  {
    name: 'rename',
    arity: 3,
    flags: 'write quick',
    keys: [...TAKES, keyAt(2, 'OW update')],
    run(client, args) {
      rename(client, args, true);
      return OK;
    },
  },
  {
    name: 'renamenx',
    arity: 3,
    flags: 'write fast',
    keys: [...TAKES, keyAt(2, 'OW insert')],
    run: (client, args) => (rename(client, args, false) ? 1 : 0),
  },
  { name: 'move', arity: 3, flags: 'write fast', keys: READS_AND_UPDATES, run: move },
  { name: 'copy', arity: -3, flags: 'write denyoom', keys: [...READS, keyAt(2, 'OW update')], run: copy },
]);
