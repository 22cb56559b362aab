import type { CommandDeclaration } from '../../engine/command.js';
import { wrongArity } from '../../engine/errors.js';
import { error, OK, status } from '../../protocol/reply.js';
import { rangedIntegerArg } from '../kit/arguments.js';

const PONG = status('PONG');
const RESET = status('RESET');
const ALWAYS_ALLOWED = 'noscript loading stale fast no_auth allow_busy unqueued subscribed';

export const connectionCommands: readonly CommandDeclaration[] = [
  {
    name: 'ping',
    arity: -1,
    flags: 'fast subscribed undoable',
    categories: 'connection',
    traits: ['own-connection'],
    tips: 'request_policy:all_shards response_policy:all_succeeded',
    run(client, args) {
      if (args.length > 2) return wrongArity('ping');
      if (client.subscriptionCount > 0 && client.protocol === 2) return ['pong', args[1] ?? ''];
      return args.length === 2 ? args[1] : PONG;
    },
  },
  {
    name: 'echo',
    arity: 2,
    flags: 'loading stale fast undoable',
    categories: 'connection',
    traits: ['own-connection'],
    run: (_client, args) => args[1],
  },
  {
    name: 'select',
    revisions: [{ since: 'valkey-9', flags: 'loading stale fast undoable allow_busy' }],
    arity: 2,
    flags: 'loading stale fast undoable',
    categories: 'connection',
    traits: ['own-connection', 'greeting', 'remembered'],
    run(client, args) {
      const index = rangedIntegerArg(args[1], -(2 ** 31), 2 ** 31 - 1);
      if (index < 0 || index >= client.engine.store.databases.length) return error('DB index is out of range');
      client.dbIndex = index;
      return OK;
    },
  },
  {
    name: 'quit',
    arity: -1,
    flags: ALWAYS_ALLOWED,
    categories: 'connection',
    traits: ['own-connection', 'greeting'],
    run(client) {
      client.link.close();
      return OK;
    },
  },
  {
    name: 'reset',
    arity: 1,
    flags: ALWAYS_ALLOWED,
    categories: 'connection',
    traits: ['remembered'],
    run(client) {
      if (client.kind !== 'normal') return error('can only reset normal client connections');
      client.engine.reset(client);
      client.lastAbort = undefined;
      return RESET;
    },
  },
];
