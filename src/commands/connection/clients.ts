import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { excerpt, SYNTAX_ERROR } from '../../engine/errors.js';
import { ErrorReply, error, OK, type Reply, verbatim } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { INT64_MAX } from '../../support/integers.js';
import { ArgumentCursor, integerArg, isKeyword, rangedIntegerArg } from '../kit/arguments.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';
import { type ClientType, describeClient, typeOfClient } from './client-info.js';
import { trackingSubcommands } from './tracking.js';

const OWN_FLAGS = 'noscript loading stale';
const ADMIN_FLAGS = `admin ${OWN_FLAGS}`;
const UNBLOCKED = new ErrorReply('UNBLOCKED client unblocked via CLIENT UNBLOCK');

export function setClientName(client: Client, name: Bytes): void {
  if (/[^!-~]/.test(name)) throw error('Client names cannot contain spaces, newlines or special characters.');
  client.name = name;
}

function clientTypeArg(arg: Bytes): ClientType {
  const type = lowerAscii(arg);
  if (type === 'normal' || type === 'master' || type === 'replica' || type === 'pubsub') return type;
  if (type === 'slave') return 'replica';
  throw error(`Unknown client type '${excerpt(arg, arg.length)}'`);
}

const listing = (clients: Client[]): Reply => verbatim(clients.map((client) => `${describeClient(client)}\n`).join(''));

function list({ engine }: Client, args: Bytes[]): Reply {
  if (args.length === 2) return listing([...engine.clients.values()]);
  if (args.length === 4 && isKeyword(args[2], 'type')) {
    const type = clientTypeArg(args[3]);
    return listing([...engine.clients.values()].filter((other) => typeOfClient(other) === type));
  }
  if (args.length === 3 || !isKeyword(args[2], 'id')) return SYNTAX_ERROR;
  return listing(args.slice(3).flatMap((id) => engine.clients.get(integerArg(id, error('Invalid client ID'))) ?? []));
}

type ClientFilter = (other: Client) => boolean;

function killFilter(client: Client, option: string, value: Bytes): ClientFilter {
  switch (option) {
    case 'id': {
      const id = rangedIntegerArg(value, 1, INT64_MAX, error('client-id should be greater than 0'));
      return (other) => other.id === id;
    }
    case 'type': {
      const type = clientTypeArg(value);
      return (other) => typeOfClient(other) === type;
    }
    case 'addr':
      return (other) => other.link.address === value;
    case 'laddr':
      return (other) => other.link.localAddress === value;
    case 'user':
      if (partsOf(client).access.named(value) === undefined) throw error(`No such user '${value}'`);
      return (other) => other.userName === value;
    case 'skipme':
      if (isKeyword(value, 'yes')) return (other) => other !== client;
      if (isKeyword(value, 'no')) return () => true;
  }
  throw SYNTAX_ERROR;
}

function killMatching({ engine }: Client, filters: ClientFilter[]): number {
  const victims = [...engine.clients.values()].filter((other) => filters.every((filter) => filter(other)));
  for (const victim of victims) victim.link.close();
  return victims.length;
}

function kill(client: Client, args: Bytes[]): Reply {
  if (args.length === 3) {
    return killMatching(client, [killFilter(client, 'addr', args[2])]) > 0 ? OK : error('No such client');
  }
  // An option that is given twice counts once, with its last value.
  const filters = new Map([['skipme', killFilter(client, 'skipme', 'yes')]]);
  for (const cursor = new ArgumentCursor(args, 2); cursor.remaining > 0; ) {
    const option = cursor.keyword();
    filters.set(option, killFilter(client, option, cursor.next()));
  }
  return killMatching(client, [...filters.values()]);
}

function unblock({ engine }: Client, args: Bytes[]): Reply {
  if (args.length > 4) return subcommandSyntaxError(args);
  const reason = lowerAscii(args[3] ?? 'timeout');
  if (reason !== 'timeout' && reason !== 'error') return error('CLIENT UNBLOCK reason should be TIMEOUT or ERROR');
  const target = engine.clients.get(integerArg(args[2]));
  if (target?.wait === undefined) return 0;
  engine.blocking.release(target, reason === 'error' ? UNBLOCKED : target.wait.request.onTimeout());
  return 1;
}

function setReplyMode(client: Client, args: Bytes[]): Reply {
  const mode = lowerAscii(args[2]);
  if (mode === 'on' || mode === 'off') client.replyMode = mode;
  else if (mode !== 'skip') return SYNTAX_ERROR;
  else if (client.replyMode !== 'off') client.replyMode = 'skip-next';
  return OK;
}

function pause(client: Client, args: Bytes[]): Reply {
  if (args.length > 4) return subcommandSyntaxError(args);
  const mode = lowerAscii(args[3] ?? 'all');
  if (mode !== 'all' && mode !== 'write') return error('CLIENT PAUSE mode must be WRITE or ALL');
  const timeoutMs = integerArg(args[2], error('timeout is not an integer or out of range'));
  if (timeoutMs < 0) return error('timeout is negative');
  const untilMs = client.nowMs + timeoutMs;
  // In Redis, an end beyond 64 bits wraps around into the past.
  if (timeoutMs > 0 && untilMs <= INT64_MAX) client.engine.pause.start(untilMs, mode === 'all');
  return OK;
}

function unpause({ engine }: Client): Reply {
  engine.pause.end();
  return OK;
}

function setNoEvict(client: Client, args: Bytes[]): Reply {
  if (!isKeyword(args[2], 'on') && !isKeyword(args[2], 'off')) return SYNTAX_ERROR;
  client.isUnevictable = isKeyword(args[2], 'on');
  return OK;
}

const subcommands: readonly CommandDeclaration[] = [
  {
    name: 'id',
    arity: 2,
    flags: `${OWN_FLAGS} undoable`,
    traits: ['greeting', 'remembered'],
    run: (client) => client.id,
  },
  {
    name: 'getname',
    arity: 2,
    flags: `${OWN_FLAGS} undoable`,
    traits: ['own-connection', 'remembered'],
    run: (client) => client.name || null,
  },
  {
    name: 'setname',
    arity: 3,
    flags: OWN_FLAGS,
    traits: ['own-connection', 'greeting', 'remembered'],
    run(client, args) {
      setClientName(client, args[2]);
      return OK;
    },
  },
  {
    name: 'info',
    arity: 2,
    flags: `${OWN_FLAGS} undoable`,
    traits: ['own-connection', 'greeting'],
    tips: 'nondeterministic_output',
    run: (client) => listing([client]),
  },
  { name: 'list', arity: -2, flags: `${ADMIN_FLAGS} undoable`, tips: 'nondeterministic_output', run: list },
  { name: 'kill', arity: -3, flags: ADMIN_FLAGS, run: kill },
  { name: 'unblock', arity: -3, flags: ADMIN_FLAGS, run: unblock },
  { name: 'reply', arity: 3, flags: OWN_FLAGS, run: setReplyMode },
  { name: 'pause', arity: -3, flags: ADMIN_FLAGS, run: pause },
  { name: 'unpause', arity: 2, flags: ADMIN_FLAGS, run: unpause },
  { name: 'no-evict', arity: 3, flags: ADMIN_FLAGS, traits: ['greeting', 'remembered'], run: setNoEvict },
  ...trackingSubcommands,
  helpSubcommand('client', [
    ['ID', 'Gives the number of this connection.'],
    ['GETNAME', 'Gives the name of this connection.'],
    ['SETNAME <name>', 'Names this connection.'],
    ['INFO', 'Describes this connection.'],
    ['LIST [TYPE (NORMAL|MASTER|REPLICA|PUBSUB) | ID <id> ...]', 'Describes connections, one a line.'],
    ['KILL <ip:port>', 'Closes the connection from that address.'],
    ['KILL (ID|TYPE|USER|ADDR|LADDR|SKIPME) <value> ...', 'Closes the connections that match every filter.'],
    ['UNBLOCK <id> [TIMEOUT|ERROR]', 'Ends the wait of a connection in a blocking command.'],
    ['REPLY (ON|OFF|SKIP)', 'Turns replies on or off, or drops the next one.'],
    ['PAUSE <milliseconds> [WRITE|ALL]', 'Holds all requests, or those that may write, for that long.'],
    ['UNPAUSE', 'Ends a pause.'],
    ['NO-EVICT (ON|OFF)', 'Marks this connection as one that is never closed to free memory.'],
    [
      'TRACKING (ON|OFF) [REDIRECT <id>] [BCAST] [PREFIX <prefix> ...] [OPTIN|OPTOUT] [NOLOOP]',
      'Asks to be told when a key that this connection has read changes.',
    ],
    ['CACHING (YES|NO)', 'Makes the next command the exception to OPTIN or OPTOUT.'],
    ['GETREDIR', 'Gives the connection that receives the invalidations of this one.'],
    ['TRACKINGINFO', 'Gives the tracking options of this connection.'],
  ]),
];

export const clientCommand: CommandDeclaration = {
  name: 'client',
  arity: -2,
  traits: ['remembered'],
  subcommands: subcommands.map((subcommand) => ({ ...subcommand, categories: 'connection' })),
};
