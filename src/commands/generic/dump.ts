import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { keyAt } from '../../engine/key-specs.js';
import { requireRoomForBytes, requireRoomToStore } from '../../engine/room.js';
import { ErrorReply, error, OK, type Reply } from '../../protocol/reply.js';
import { RdbError } from '../../rdb/format.js';
import { decodeValue, encodeValue } from '../../rdb/payload.js';
import { restoreUsage } from '../../rdb/usage.js';
import type { Value } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import { addInt64, INT64_MAX } from '../../support/integers.js';
import { ArgumentCursor, int64Arg, integerArg } from '../kit/arguments.js';
import { deleteAndLog } from '../kit/expiry.js';
import { announceReplaced, typeToReplace } from '../kit/lookup.js';
import { migrateCommand } from './migrate.js';

const KEY_EXISTS = new ErrorReply('BUSYKEY Target key name already exists.');
const LARGEST_FREQUENCY = 255;
const STRING_TYPE = '\0';
/** About how much a collection of short elements grows as it is read. */
const BYTES_PER_PAYLOAD_BYTE = 8;

interface RestoreOptions {
  replaces: boolean;
  isAbsolute: boolean;
  idleSeconds?: number;
  frequency?: number;
}

function readOptions(args: Bytes[]): RestoreOptions {
  const options: RestoreOptions = { replaces: false, isAbsolute: false };
  const cursor = new ArgumentCursor(args, 4);
  while (cursor.remaining > 0) {
    const keyword = cursor.keyword();
    if (keyword === 'replace') options.replaces = true;
    else if (keyword === 'absttl') options.isAbsolute = true;
    else if (keyword === 'idletime' && options.frequency === undefined) {
      options.idleSeconds = integerArg(cursor.next());
      if (options.idleSeconds < 0) throw error('Invalid IDLETIME value, must be >= 0');
    } else if (keyword === 'freq' && options.idleSeconds === undefined) {
      options.frequency = integerArg(cursor.next());
      if (options.frequency < 0 || options.frequency > LARGEST_FREQUENCY) {
        throw error('Invalid FREQ value, must be >= 0 and <= 255');
      }
    } else throw SYNTAX_ERROR;
  }
  return options;
}

function payloadArg(payload: Bytes): Value {
  try {
    return decodeValue(payload);
  } catch (thrown) {
    if (!(thrown instanceof RdbError)) throw thrown;
    if (thrown.fault === 'malformed') throw error('Bad data format');
    if (thrown.fault === 'unsupported') throw error(`Bad data format: ${thrown.message}`);
    throw error('DUMP payload version or checksum are wrong');
  }
}

function restore(client: Client, args: Bytes[]): Reply {
  const { db, engine } = client;
  const key = args[1];
  const options = readOptions(args);
  const { replaces, isAbsolute } = options;
  if (!replaces && db.peek(key) !== undefined) return KEY_EXISTS;
  const ttlMs = int64Arg(args[2]);
  if (ttlMs < 0) return error('Invalid TTL value, must be >= 0');
  if (args[3][0] === STRING_TYPE) requireRoomForBytes(client, 2 * args[3].length);
  else requireRoomToStore(client, args[3].length * BYTES_PER_PAYLOAD_BYTE);
  const value = payloadArg(args[3]);
  const expiresAtMs = ttlMs === 0 ? undefined : isAbsolute ? ttlMs : (addInt64(ttlMs, client.nowMs) ?? INT64_MAX);
  const decidesExpiry = engine.store.deletesExpired && !engine.store.ignoresExpiry;
  if (decidesExpiry && expiresAtMs !== undefined && expiresAtMs <= client.nowMs) {
    if (db.peek(key) !== undefined) deleteAndLog(client, key, 1);
    return OK;
  }
  const oldType = typeToReplace(client, db, key);
  db.delete(key);
  db.set(key, value, expiresAtMs);
  restoreUsage(engine.store, db, key, options);
  client.changed(key, 'generic', 'restore', 1);
  announceReplaced(client, key, oldType, value);
  if (expiresAtMs !== undefined && !isAbsolute) client.propagate([...args.with(2, `${expiresAtMs}`), 'ABSTTL']);
  return OK;
}

const RESTORING = {
  arity: -4,
  categories: 'keyspace dangerous',
  traits: ['reads-clock'],
  keys: [keyAt(1, 'OW update')],
  run: restore,
} as const;

export const dumpCommands: readonly CommandDeclaration[] = [
  {
    name: 'dump',
    arity: 2,
    flags: 'readonly',
    categories: 'keyspace',
    tips: 'nondeterministic_output',
    keys: [keyAt(1, 'RO access')],
    run(client, args) {
      const value = client.lookup(args[1]);
      if (value === undefined) return null;
      // The pieces, the whole, and the string made from it.
      requireRoomForBytes(client, 3 * client.db.bytesOf(args[1]));
      return encodeValue(value, client.engine.compat);
    },
  },
  { name: 'restore', flags: 'write denyoom', ...RESTORING },
  { name: 'restore-asking', flags: 'write denyoom asking', ...RESTORING },
  migrateCommand,
];
