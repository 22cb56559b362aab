import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler, Revision } from '../../engine/command.js';
import { excerpt, SYNTAX_ERROR } from '../../engine/errors.js';
import { ErrorReply, error, OK, type Reply, verbatim } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { INT64_MAX } from '../../support/integers.js';
import { integerArg, isKeyword } from '../kit/arguments.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';
import { ON_ALL_NODES } from '../kit/tips.js';
import { clientsMatching } from './client-filters.js';
import { describeClient } from './client-info.js';
import { trackingSubcommands } from './tracking.js';

const OWN_FLAGS = 'noscript loading stale';
const ADMIN_FLAGS = `admin ${OWN_FLAGS}`;
const UNBLOCKED = new ErrorReply('UNBLOCKED client unblocked via CLIENT UNBLOCK');

const hasSpecialCharacter = (text: Bytes): boolean => /[^!-~]/.test(text);

export function checkedClientName(name: Bytes): Bytes {
  if (hasSpecialCharacter(name)) throw error('Client names cannot contain spaces, newlines or special characters.');
  return name;
}

function setInfo(client: Client, [, , attribute, value]: Bytes[]): Reply {
  const isName = isKeyword(attribute, 'lib-name');
  if (!isName && !isKeyword(attribute, 'lib-ver'))
    return error(`Unrecognized option '${excerpt(attribute, attribute.length)}'`);
  if (hasSpecialCharacter(value)) return error(`${attribute} cannot contain spaces, newlines or special characters.`);
  client[isName ? 'libraryName' : 'libraryVersion'] = value;
  return OK;
}

const listing = (clients: Client[]): Reply => verbatim(clients.map((client) => `${describeClient(client)}\n`).join(''));

function list(client: Client, args: Bytes[]): Reply {
  const { clients, compat } = client.engine;
  if (args.length === 2 || compat.has('valkey-8')) return listing(clientsMatching(client, args, false));
  if (args.length === 4 && isKeyword(args[2], 'type')) return listing(clientsMatching(client, args, false));
  if (args.length === 3 || !isKeyword(args[2], 'id')) return SYNTAX_ERROR;
  return listing(args.slice(3).flatMap((id) => clients.get(integerArg(id, error('Invalid client ID'))) ?? []));
}

function kill(client: Client, args: Bytes[]): Reply {
  const isByAddress = args.length === 3;
  const victims = clientsMatching(client, isByAddress ? args.toSpliced(2, 0, 'addr') : args, !isByAddress);
  for (const victim of victims) victim.link.close();
  if (!isByAddress) return victims.length;
  return victims.length > 0 ? OK : error('No such client');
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
  if (untilMs >= INT64_MAX && client.engine.compat.pauseOverflows) return error('timeout is out of range');
  // In Redis 7.0, an end beyond 64 bits wraps around into the past.
  if (timeoutMs > 0 && untilMs <= INT64_MAX) client.engine.pause.start(untilMs, mode === 'all');
  return OK;
}

function unpause({ engine }: Client): Reply {
  engine.pause.end();
  return OK;
}

const switchHandler =
  (turn: (client: Client, isOn: boolean) => void): Handler =>
  (client, args) => {
    if (!isKeyword(args[2], 'on') && !isKeyword(args[2], 'off')) return SYNTAX_ERROR;
    turn(client, isKeyword(args[2], 'on'));
    return OK;
  };

const setNoEvict = switchHandler((client, isOn) => {
  client.isUnevictable = isOn;
});

/** Unknown capabilities are passed over, so that a newer client can name them. */
function setCapabilities(client: Client, args: Bytes[]): Reply {
  client.takesRedirects ||= args.slice(2).some((arg) => isKeyword(arg, 'redirect'));
  return OK;
}

/** Valkey 9 lets a client finish connecting beside a busy script. */
const ALLOWED_WHEN_BUSY = 'caching capa getname getredir id no-evict no-touch reply setinfo setname'.split(' ');

function asSubcommand(declaration: CommandDeclaration): CommandDeclaration {
  const { name, flags, revisions = [] } = declaration;
  const later: Revision = { since: 'valkey-9', flags: `${flags} allow_busy${name === 'reply' ? ' no_multi' : ''}` };
  return {
    ...declaration,
    categories: 'connection',
    revisions: ALLOWED_WHEN_BUSY.includes(name) ? [...revisions, later] : revisions,
  };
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
    revisions: ON_ALL_NODES,
    arity: 3,
    flags: OWN_FLAGS,
    traits: ['own-connection', 'greeting', 'remembered'],
    run(client, args) {
      client.name = checkedClientName(args[2]);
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
  {
    name: 'no-touch',
    since: 'redis-7.2',
    arity: 3,
    flags: OWN_FLAGS,
    traits: ['greeting', 'remembered'],
    run: switchHandler((client, isOn) => partsOf(client).untouching.set(client, isOn)),
  },
  {
    name: 'setinfo',
    since: 'redis-7.2',
    arity: 4,
    flags: OWN_FLAGS,
    revisions: ON_ALL_NODES,
    traits: ['own-connection', 'greeting'],
    run: setInfo,
  },
  {
    name: 'capa',
    since: 'valkey-8',
    arity: -3,
    flags: OWN_FLAGS,
    traits: ['own-connection', 'greeting'],
    run: setCapabilities,
  },
  {
    name: 'import-source',
    since: 'valkey-8',
    arity: 3,
    flags: OWN_FLAGS,
    // The setting `import-mode` is never on.
    run: (_client, args) => (isKeyword(args[2], 'off') ? OK : error('Server is not in import mode')),
  },
  ...trackingSubcommands,
  helpSubcommand('client', [
    ['ID', 'Gives the number of this connection.'],
    ['GETNAME', 'Gives the name of this connection.'],
    ['SETNAME <name>', 'Names this connection.'],
    ['SETINFO (LIB-NAME|LIB-VER) <value>', 'Says which library this connection uses.'],
    ['NO-TOUCH (ON|OFF)', 'Keeps the commands of this connection from counting as uses of a key.'],
    ['INFO', 'Describes this connection.'],
    ['LIST [TYPE (NORMAL|MASTER|REPLICA|PUBSUB) | ID <id> ...]', 'Describes connections, one a line.'],
    ['KILL <ip:port>', 'Closes the connection from that address.'],
    ['KILL (ID|TYPE|USER|ADDR|LADDR|SKIPME|MAXAGE) <value> ...', 'Closes the connections that match every filter.'],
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
  subcommands: subcommands.map(asSubcommand),
};
