import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler } from '../../engine/command.js';
import { NO_SUCH_KEY } from '../../engine/errors.js';
import { digestOfDatabases, digestOfKey } from '../../features/diagnostics/digest.js';
import {
  bigNumber,
  double,
  ErrorReply,
  error,
  map,
  OK,
  push,
  type Reply,
  raw,
  sequence,
  set,
  status,
  verbatim,
} from '../../protocol/reply.js';
import { versionOfValue } from '../../rdb/versions.js';
import { writeValue } from '../../rdb/write-value.js';
import { RdbWriter } from '../../rdb/writer.js';
import { encodingOf } from '../../store/value.js';
import { type Bytes, bytesToText, lowerAscii } from '../../support/bytes.js';
import { nonNegativeArg } from '../kit/arguments.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';
import { debugLoadAof, debugReload } from './saving.js';
import { replicationOf } from './sync.js';

interface DebugAction {
  readonly usage: string;
  readonly meaning: string;
  /** The least and the most arguments after the action's name. */
  readonly argumentCounts: readonly [number, number];
  readonly run: Handler;
}

const ATTRIBUTE = raw('|1\r\n$14\r\nkey-popularity\r\n*2\r\n$7\r\nkey:123\r\n:90\r\n');
const AFTER_ATTRIBUTE = 'Some real reply following the attribute';

/** One reply of each type. Test suites of clients expect exactly these values. */
const PROTOCOL_SAMPLES: Record<string, (client: Client) => Reply> = {
  string: () => 'Hello World',
  integer: () => 12_345,
  // biome-ignore lint/suspicious/noApproximativeNumericConstant: Redis sends exactly this.
  double: () => double(3.141),
  bignum: () => bigNumber('1234567999999999999999999999999999999'),
  null: () => null,
  array: () => [0, 1, 2],
  set: () => set([0, 1, 2]),
  map: () => map([0, false, 1, true, 2, false]),
  // Scripts are not shown attributes.
  attrib: ({ protocol, kind }) =>
    protocol === 3 && kind !== 'script' ? sequence([ATTRIBUTE, AFTER_ATTRIBUTE]) : AFTER_ATTRIBUTE,
  push: ({ protocol }) =>
    protocol === 3
      ? sequence([push(['server-cpu-usage', 42]), 'Some real reply following the push reply'])
      : error('RESP2 is not supported by this command'),
  verbatim: () => verbatim('This is a verbatim\nstring'),
  true: () => true,
  false: () => false,
};

function protocol(client: Client, args: Bytes[]): Reply {
  const type = lowerAscii(args[2]);
  if (Object.hasOwn(PROTOCOL_SAMPLES, type)) return PROTOCOL_SAMPLES[type](client);
  return error(`Wrong protocol type name. Please use one of the following: ${Object.keys(PROTOCOL_SAMPLES).join('|')}`);
}

function sleep(_client: Client, args: Bytes[]): Reply {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number.parseFloat(args[2]) * 1000 || 0);
  return OK;
}

/** As in Redis, the keys are neither logged nor sent to replicas. */
function populate(client: Client, args: Bytes[]): Reply {
  const { db, engine } = client;
  const count = nonNegativeArg(args[2]);
  const length = args.length > 4 ? nonNegativeArg(args[4]) : 0;
  for (let index = 0; index < count; index++) {
    const key = `${args[3] ?? 'key'}:${index}`;
    if (db.peek(key) !== undefined) continue;
    const value = `value:${index}`;
    db.set(key, length === 0 ? value : value.slice(0, length).padEnd(length, '\0'));
    engine.unit.touch(db.index, key, 'write', client);
  }
  return OK;
}

function object({ db, engine }: Client, args: Bytes[]): Reply {
  const key = args[2];
  const value = db.peek(key);
  if (value === undefined) return NO_SUCH_KEY;
  const stamp = db.stampOf(key);
  const writer = new RdbWriter();
  writeValue(writer, value, versionOfValue(value, engine.compat));
  const storage = `refcount:1 encoding:${encodingOf(value)} serializedlength:${writer.size}`;
  return status(`Value at:0x0 ${storage} lru:${stamp} lru_seconds_idle:${engine.store.recency.idleSecondsOf(stamp)}`);
}

const ANY = Number.POSITIVE_INFINITY;

const ACTIONS: readonly DebugAction[] = [
  {
    usage: 'CHANGE-REPL-ID',
    meaning: 'Take a new replication id, so that no replica can resume.',
    argumentCounts: [0, 0],
    run(client) {
      replicationOf(client).changeId();
      return OK;
    },
  },
  {
    usage: 'DIGEST',
    meaning: 'Give a fingerprint of all the data.',
    argumentCounts: [0, 0],
    run: ({ engine }) => status(digestOfDatabases(engine.store.databases, !engine.compat.valkeyFieldExpiry)),
  },
  {
    usage: 'DIGEST-VALUE [<key> ...]',
    meaning: 'Give a fingerprint of the value of each key.',
    argumentCounts: [0, ANY],
    run: ({ db, engine }, args) =>
      args.slice(2).map((key) => status(digestOfKey(db, key, !engine.compat.valkeyFieldExpiry))),
  },
  {
    usage: 'ERROR <text>',
    meaning: 'Answer with this error.',
    argumentCounts: [1, 1],
    run: (_client, args) => new ErrorReply(args[2]),
  },
  {
    usage: 'LOADAOF',
    meaning: 'Replace the data by what the append-only file holds.',
    argumentCounts: [0, 0],
    run: debugLoadAof,
  },
  {
    usage: 'LOG <text>',
    meaning: 'Write a line to the log.',
    argumentCounts: [1, 1],
    run({ engine }, args) {
      engine.log('warning', `DEBUG LOG: ${bytesToText(args[2])}`);
      return OK;
    },
  },
  { usage: 'OBJECT <key>', meaning: 'Show how a value is stored.', argumentCounts: [1, 1], run: object },
  {
    usage: 'POPULATE <count> [<prefix>] [<size>]',
    meaning: 'Create string keys named <prefix>:0 and up.',
    argumentCounts: [1, 3],
    run: populate,
  },
  { usage: 'PROTOCOL <type>', meaning: 'Answer with a sample of a RESP3 type.', argumentCounts: [1, 1], run: protocol },
  {
    usage: 'RELOAD [NOSAVE]',
    meaning: 'Save a snapshot, and replace the data by it.',
    argumentCounts: [0, ANY],
    run: debugReload,
  },
  {
    usage: 'REPLICATE <argument> [<argument> ...]',
    meaning: 'Send a command to the replicas without running it.',
    argumentCounts: [1, ANY],
    run(client, args) {
      replicationOf(client).inject(args.slice(2));
      return OK;
    },
  },
  {
    usage: 'SET-ACTIVE-EXPIRE <0|1>',
    meaning: 'With 0, an expired key stays until a command looks at it.',
    argumentCounts: [1, 1],
    run({ engine }, args) {
      engine.activeExpiry.isEnabled = Boolean(Number.parseInt(args[2], 10));
      return OK;
    },
  },
  { usage: 'SLEEP <seconds>', meaning: 'Stop the whole server for a while.', argumentCounts: [1, 1], run: sleep },
];

const HELP = helpSubcommand(
  'debug',
  ACTIONS.map(({ usage, meaning }) => [usage, meaning]),
);

/** To ACLs and to COMMAND it is one command, so its actions are not declared as subcommands. */
export const debugCommand: CommandDeclaration = {
  name: 'debug',
  arity: -2,
  flags: 'admin noscript loading stale protected',
  run(client, args) {
    const name = lowerAscii(args[1]);
    const count = args.length - 2;
    if (name === 'help' && count === 0) return HELP.run!(client, args);
    const action = ACTIONS.find(({ usage }) => lowerAscii(usage.split(' ')[0]) === name);
    const isValid = action !== undefined && count >= action.argumentCounts[0] && count <= action.argumentCounts[1];
    return isValid ? action.run(client, args) : subcommandSyntaxError(args);
  },
};
