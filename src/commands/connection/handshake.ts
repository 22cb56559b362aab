import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { excerpt, SYNTAX_ERROR } from '../../engine/errors.js';
import { pinReplies } from '../../engine/transaction.js';
import { DEFAULT_USER } from '../../features/acl/user.js';
import { ErrorReply, error, fieldMap, OK, type Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, integerArg, isKeyword } from '../kit/arguments.js';
import { partsOf } from '../kit/parts.js';
import { introducesAsValkey } from '../kit/product.js';
import { REDACTED, redactFrom } from '../kit/redaction.js';
import { checkedClientName } from './clients.js';

function logIn(client: Client, commandName: Bytes, userName: Bytes, password: Bytes): void {
  if (partsOf(client).access.logIn(client, userName, password, commandName)) return;
  throw new ErrorReply('WRONGPASS invalid username-password pair or user is disabled.');
}

function auth(client: Client, args: Bytes[]): Reply {
  if (args.length > 3) return SYNTAX_ERROR;
  if (args.length === 2 && partsOf(client).access.defaultUser.takesAnyPassword) {
    return error(
      'AUTH <password> called without any password configured for the default user. ' +
        'Are you sure your configuration is correct?',
    );
  }
  logIn(client, args[0], args.length === 2 ? DEFAULT_USER : args[1], args[args.length - 1]);
  return OK;
}

function hello(client: Client, args: Bytes[]): Reply {
  const notAVersion = error('Protocol version is not an integer or out of range');
  const protocol = args.length > 1 ? integerArg(args[1], notAVersion) : client.protocol;
  if (protocol !== 2 && protocol !== 3) return new ErrorReply('NOPROTO unsupported protocol version');
  const { engine } = client;
  const { compat, settings } = engine;
  let [credentials, name]: [Bytes[]?, Bytes?] = [];
  const applyOptions = (): void => {
    if (credentials !== undefined) logIn(client, args[0], credentials[0], credentials[1]);
    if (name !== undefined && (client.isAuthenticated || !compat.helloChecksFirst)) client.name = name;
    credentials = name = undefined;
  };
  for (const cursor = new ArgumentCursor(args, 2); cursor.remaining > 0; ) {
    const option = cursor.next();
    if (isKeyword(option, 'auth') && cursor.remaining >= 2) credentials = cursor.take(2);
    else if (isKeyword(option, 'setname') && cursor.remaining >= 1) name = checkedClientName(cursor.next());
    else return error(`Syntax error in HELLO option '${excerpt(option, option.length)}'`);
    if (!compat.helloChecksFirst) applyOptions();
  }
  applyOptions();
  if (!client.isAuthenticated) {
    const usage = `HELLO ${compat.helloChecksFirst ? '<proto> ' : ''}AUTH <user> <pass>`;
    return new ErrorReply(
      `NOAUTH HELLO must be called with the client already authenticated, otherwise the ${usage} ` +
        'option can be used to authenticate the client and select the RESP protocol version at the same time',
    );
  }
  pinReplies(client);
  client.protocol = protocol;
  const isValkey = introducesAsValkey(engine);
  const zone = compat.product === 'valkey' ? settings['availability-zone'] : '';
  return fieldMap({
    server: isValkey ? 'valkey' : 'redis',
    version: isValkey ? compat.version : compat.redisVersion,
    proto: protocol,
    id: client.id,
    mode: settings['cluster-enabled'] ? 'cluster' : 'standalone',
    role: settings.replicaof === undefined ? 'master' : 'replica',
    modules: [],
    ...(zone !== '' && { availability_zone: zone }),
  });
}

/** Whatever follows an AUTH is hidden, even if the request is malformed. */
function redactHello(args: readonly Bytes[]): Bytes[] {
  const followsAuth = (index: number): boolean =>
    args.slice(Math.max(0, index - 2), index).some((arg) => isKeyword(arg, 'auth'));
  return args.map((arg, index) => (followsAuth(index) ? REDACTED : arg));
}

const shared = {
  flags: 'noscript loading stale fast no_auth allow_busy',
  categories: 'connection',
  traits: ['own-connection', 'greeting', 'remembered'],
} as const;

export const handshakeCommands: readonly CommandDeclaration[] = [
  { ...shared, name: 'auth', arity: -2, redact: redactFrom(1), run: auth },
  { ...shared, name: 'hello', arity: -1, redact: redactHello, run: hello },
];
