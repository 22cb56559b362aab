import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler } from '../../engine/command.js';
import { flushDatabase, swapDatabases } from '../../engine/databases.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { gather } from '../../engine/room.js';
import { error, OK, type Reply } from '../../protocol/reply.js';
import type { Database } from '../../store/database.js';
import { typeOfValue } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import { int32Arg, isFlushMode } from '../kit/arguments.js';
import { family, RANDOM_OUTPUT, UNORDERED_OUTPUT } from '../kit/family.js';
import { inspect } from '../kit/lookup.js';
import { randomPosition } from '../kit/sampling.js';
import { cursorArg, matches, patternArg, scanOptions } from '../kit/scanning.js';

/** Where expired keys stay, RANDOMKEY settles for one after this many, or it might never end. */
const MOST_EXPIRED_PICKS = 100;

export function databaseAt(client: Client, index: number): Database {
  const db = client.engine.store.databases[index];
  if (db === undefined) throw error('DB index is out of range');
  return db;
}

function flush(client: Client, args: Bytes[], databases: readonly Database[]): Reply {
  if (args.length > 2 || !args.slice(1).every(isFlushMode)) throw SYNTAX_ERROR;
  for (const { index } of databases) flushDatabase(client, index);
  return OK;
}

function flushAll(client: Client, args: Bytes[]): Reply {
  const { engine } = client;
  const reply = flush(client, args, engine.store.databases);
  const files = engine.ports.persistence;
  if (files) engine.unit.onCommit(() => files.afterFlushAll());
  return reply;
}

function swap(client: Client, args: Bytes[]): Reply {
  const first = int32Arg(args[1], error('invalid first DB index'));
  const second = int32Arg(args[2], error('invalid second DB index'));
  swapDatabases(client, databaseAt(client, first).index, databaseAt(client, second).index);
  return OK;
}

function listKeys(client: Client, args: Bytes[]): Reply {
  const { db } = client;
  const pattern = patternArg(args[1]);
  const found: Bytes[] = [];
  for (let position = 0; position < db.keys.size; position++) {
    const key = db.keys.keyAt(position);
    if (!matches(pattern, key) || db.isExpired(key)) continue;
    gather(client, found, key);
  }
  return found;
}

function scanKeys(client: Client, args: Bytes[]): Reply {
  const { db } = client;
  const cursor = cursorArg(client, args[1]);
  const { count, pattern, type } = scanOptions(client, args, 2, true);
  const found: Bytes[] = [];
  const next = db.keys.scan(cursor, count, (position) => {
    const key = db.keys.keyAt(position);
    if (matches(pattern, key)) gather(client, found, key);
  });
  // Only after the walk, since a lookup may delete an expired key and so move another.
  const isWanted = (key: Bytes): boolean => {
    const value = type === undefined ? db.peek(key) : inspect(client, key);
    return value !== undefined && (type === undefined || typeOfValue(value) === type);
  };
  return [`${next}`, found.filter(isWanted)];
}

function randomKey(client: Client): Reply {
  const { db } = client;
  for (let picks = 1; db.keys.size > 0; picks++) {
    const key = db.keys.keyAt(randomPosition(client, db.keys.size));
    if (db.peek(key) !== undefined || (picks >= MOST_EXPIRED_PICKS && db.holds(key))) return key;
  }
  return null;
}

const SCAN_TIPS = `${RANDOM_OUTPUT} request_policy:special`;

const flusher = (name: string, run: Handler): CommandDeclaration => ({
  name,
  arity: -1,
  flags: 'write',
  categories: 'keyspace dangerous',
  tips: 'request_policy:all_shards response_policy:all_succeeded',
  run,
});

export const databaseCommands: readonly CommandDeclaration[] = family('keyspace', [
  flusher('flushdb', (client, args) => flush(client, args, [client.db])),
  flusher('flushall', flushAll),
  { name: 'swapdb', arity: 3, flags: 'write fast', categories: 'keyspace dangerous', run: swap },
  {
    name: 'dbsize',
    arity: 1,
    flags: 'readonly fast',
    tips: 'request_policy:all_shards response_policy:agg_sum',
    run: (client) => client.db.keys.size,
  },
  {
    name: 'keys',
    arity: 2,
    flags: 'readonly',
    categories: 'keyspace dangerous',
    tips: `request_policy:all_shards ${UNORDERED_OUTPUT}`,
    run: listKeys,
  },
  {
    name: 'scan',
    arity: -2,
    flags: 'readonly',
    tips: SCAN_TIPS,
    revisions: [{ since: 'redis-7.2', tips: `${SCAN_TIPS} response_policy:special` }],
    run: scanKeys,
  },
  {
    name: 'randomkey',
    arity: 1,
    flags: 'readonly',
    tips: `request_policy:all_shards ${RANDOM_OUTPUT}`,
    revisions: [{ since: 'redis-7.2', tips: `request_policy:all_shards response_policy:special ${RANDOM_OUTPUT}` }],
    run: randomKey,
  },
]);
