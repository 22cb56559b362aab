import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Outcome } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { type KeyUse, keyAt, keysAfter } from '../../engine/key-specs.js';
import type { Exchange } from '../../engine/ports.js';
import { requireRoomForBytes } from '../../engine/room.js';
import { ErrorReply, error, OK, type Reply, status } from '../../protocol/reply.js';
import { encodeValue } from '../../rdb/payload.js';
import { type Bytes, bytesToText, lowerAscii } from '../../support/bytes.js';
import { ArgumentCursor, integerArg } from '../kit/arguments.js';
import { read } from '../kit/lookup.js';

const KEY_POSITION = 3;
const FIRST_OPTION = 6;
const DEFAULT_TIMEOUT_MS = 1000;
const SECRET_COUNTS = new Map([
  ['auth', 1],
  ['auth2', 2],
]);

interface MigrateOptions {
  keys: Bytes[];
  copies: boolean;
  replaces: boolean;
  credentials: Bytes[] | undefined;
}

function readOptions(args: Bytes[]): MigrateOptions {
  const options: MigrateOptions = {
    keys: [args[KEY_POSITION]],
    copies: false,
    replaces: false,
    credentials: undefined,
  };
  for (const cursor = new ArgumentCursor(args, FIRST_OPTION); cursor.remaining > 0; ) {
    const keyword = cursor.keyword();
    if (keyword === 'copy') options.copies = true;
    else if (keyword === 'replace') options.replaces = true;
    else if (cursor.remaining >= (SECRET_COUNTS.get(keyword) ?? Infinity))
      options.credentials = cursor.take(SECRET_COUNTS.get(keyword));
    else if (keyword !== 'keys') throw SYNTAX_ERROR;
    else if (args[KEY_POSITION] === '') options.keys = cursor.take();
    else throw error('When using MIGRATE KEYS option, the key argument must be set to the empty string');
  }
  return options;
}

function restoreRequest(client: Client, key: Bytes, replaces: boolean): Bytes[] {
  const { db, engine } = client;
  // The pieces, the whole, the string made from it, and the request.
  requireRoomForBytes(client, 4 * db.bytesOf(key));
  const expiresAtMs = db.expiresAtMs(key);
  const leftMs = expiresAtMs === undefined ? 0n : BigInt(expiresAtMs) - BigInt(client.nowMs) || 1n;
  const name = engine.settings['cluster-enabled'] ? 'RESTORE-ASKING' : 'RESTORE';
  return [name, key, `${leftMs}`, encodeValue(db.peek(key)!, engine.compat), ...(replaces ? ['REPLACE'] : [])];
}

const isFailure = (answer: Bytes): boolean => answer[0] !== '+';

function deleteMoved(client: Client, keys: readonly Bytes[]): void {
  const deleted = keys.filter((key) => client.db.delete(key));
  for (const key of deleted) client.changed(key, 'generic', 'del', 1);
  if (deleted.length > 0) client.propagate(['DEL', ...deleted]);
}

function replyOf({ hasConnected, answers }: Exchange, requestCount: number): Reply {
  if (!hasConnected) return new ErrorReply('IOERR error or timeout connecting to the client');
  const failure = answers.find(isFailure);
  if (failure !== undefined) return error(`Target instance replied with error: ${failure.slice(1)}`);
  return answers.length === requestCount ? OK : new ErrorReply('IOERR error or timeout reading to target instance');
}

/** As in Redis, no other command runs until the target has answered, so a key is never changed on its way. */
function migrate(client: Client, args: Bytes[]): Outcome {
  const { unit, ports } = client.engine;
  const { keys: asked, copies, replaces, credentials } = readOptions(args);
  const timeoutMs = integerArg(args[5]);
  const dbIndex = integerArg(args[4]);
  if (client.kind !== 'normal') return error('MIGRATE cannot run in a script or a log');
  if (unit.isAtomic) return error("'migrate' cannot be rolled back, so an atomic unit may not run it");
  const keys = asked.filter((key) => read(client, key) !== undefined);
  if (keys.length === 0) return status('NOKEY');
  if (ports.exchange === undefined) return error('MIGRATE needs sockets, and this instance has none');
  const greetings = [...(credentials ? [['AUTH', ...credentials]] : []), ['SELECT', `${dbIndex}`]];
  const requests = [...greetings, ...keys.map((key) => restoreRequest(client, key, replaces))];
  const target = { host: bytesToText(args[1]), port: Number.parseInt(args[2], 10) };
  let exchange: Exchange;
  unit.awaited = ports.exchange(target, requests, timeoutMs > 0 ? timeoutMs : DEFAULT_TIMEOUT_MS).then((result) => {
    exchange = result;
  });
  return unit.suspend(() => {
    const results = exchange.answers.slice(greetings.length);
    if (!copies && !exchange.answers.slice(0, greetings.length).some(isFailure)) {
      deleteMoved(
        client,
        keys.filter((_, at) => at < results.length && !isFailure(results[at])),
      );
    }
    return replyOf(exchange, requests.length);
  });
}

/** Where each option starts, since a password may be the word `keys`. The last is KEYS, if that is there. */
function optionPositions(args: readonly Bytes[]): number[] {
  const positions: number[] = [];
  for (let at = FIRST_OPTION; at < args.length; at += 1 + (SECRET_COUNTS.get(lowerAscii(args[at])) ?? 0)) {
    positions.push(at);
    if (lowerAscii(args[at]) === 'keys') break;
  }
  return positions;
}

const KEY_FLAGS = 'RW access delete';

function findKeys(args: readonly Bytes[]): KeyUse[] {
  const flags = KEY_FLAGS.split(' ');
  const last = optionPositions(args).at(-1);
  if (last === undefined || lowerAscii(args[last]) !== 'keys') return [{ index: KEY_POSITION, flags }];
  return args[KEY_POSITION] === '' ? args.slice(last + 1).map((_, at) => ({ index: last + 1 + at, flags })) : [];
}

function redact(args: readonly Bytes[]): Bytes[] {
  const shown = [...args];
  for (const at of optionPositions(args))
    shown.fill('(redacted)', at + 1, at + 1 + (SECRET_COUNTS.get(lowerAscii(args[at])) ?? 0));
  return shown;
}

export const migrateCommand: CommandDeclaration = {
  name: 'migrate',
  arity: -6,
  flags: 'write',
  categories: 'keyspace dangerous',
  tips: 'nondeterministic_output',
  keys: [keyAt(KEY_POSITION, KEY_FLAGS), keysAfter('KEYS', -2, `${KEY_FLAGS} incomplete`, -1)],
  findKeys,
  redact,
  run: migrate,
};
