import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Outcome } from '../../engine/command.js';
import { NO_LOG_TO_WAIT_FOR } from '../../engine/replication.js';
import { type ErrorReply, error, type Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { INT64_MAX } from '../../support/integers.js';
import { integerArg, rangedIntegerArg } from '../kit/arguments.js';
import { timeoutMsArg } from '../kit/timeout-ms.js';

const NOT_POSITIVE = error('value is out of range, must be positive');

const onReplica = (name: string, condition: string): ErrorReply =>
  error(
    `${name} cannot be used with replica instances. Please also note that ${condition}` +
      'writes to replicas are just local and are not propagated.',
  );

/** An instance without sockets never has a replica. */
const waitInVain = (client: Client, replicaCount: number, timeoutMs: number, answer: Reply): Outcome =>
  replicaCount > 0 ? client.engine.blocking.block(client, { keys: [], timeoutMs, onTimeout: () => answer }) : answer;

function wait(client: Client, args: Bytes[]): Outcome {
  const { settings, compat, ports } = client.engine;
  if (settings.replicaof !== undefined) {
    const since = compat.waitErrorIsPlain ? '' : 'since Redis 4.0 ';
    return onReplica('WAIT', `${since}if a replica is configured to be writable (which is not the default) `);
  }
  const replicaCount = integerArg(args[1]);
  const timeoutMs = timeoutMsArg(client, args[2]);
  return ports.replication?.wait(client, replicaCount, timeoutMs) ?? waitInVain(client, replicaCount, timeoutMs, 0);
}

function waitForSync(client: Client, args: Bytes[]): Outcome {
  const { settings, ports } = client.engine;
  const isLocal = rangedIntegerArg(args[1], 0, 1) === 1;
  const replicaCount = rangedIntegerArg(args[2], 0, INT64_MAX, NOT_POSITIVE);
  const timeoutMs = timeoutMsArg(client, args[3]);
  if (settings.replicaof !== undefined) return onReplica('WAITAOF', '');
  if (isLocal && !(settings.appendonly && ports.persistence)) return NO_LOG_TO_WAIT_FOR;
  return (
    ports.replication?.waitForSync(client, isLocal, replicaCount, timeoutMs) ??
    waitInVain(client, replicaCount, timeoutMs, [0, 0])
  );
}

const WAITING = { categories: 'connection', tips: 'request_policy:all_shards response_policy:agg_min' };

export const waitingCommands: readonly CommandDeclaration[] = [
  {
    name: 'wait',
    arity: 3,
    flags: 'noscript',
    revisions: [{ since: 'redis-7.2', flags: 'blocking' }],
    ...WAITING,
    run: wait,
  },
  { name: 'waitaof', since: 'redis-7.2', arity: 4, flags: 'blocking', ...WAITING, run: waitForSync },
];
