import type { Client } from '../../engine/client.js';
import { type CommandDeclaration, FLAG } from '../../engine/command.js';
import { error, OK, type Reply, status } from '../../protocol/reply.js';
import { type Bytes, bytesToText } from '../../support/bytes.js';
import { isKeyword, rangedIntegerArg } from '../kit/arguments.js';
import { replicationOf, syncCommands } from './sync.js';
import { waitingCommands } from './waiting.js';

function replicaOf(client: Client, args: Bytes[]): Reply {
  const { engine, transaction } = client;
  const current = engine.settings.replicaof;
  if (isKeyword(args[1], 'no') && isKeyword(args[2], 'one')) {
    if (current !== undefined) replicationOf(client).promote();
    return OK;
  }
  if (client.kind === 'replica') return error('Command is not valid when client is a replica.');
  const host = bytesToText(args[1]);
  const port = rangedIntegerArg(args[2], 0, 65_535, error('Invalid master port'));
  if (current?.port === port && current.host.toLowerCase() === host.toLowerCase()) {
    return status('OK Already connected to specified master');
  }
  // A transaction commits after the change of role, so its writes never enter the stream.
  const mayWrite = (transaction?.flagsOfExec(client, 0) ?? 0) & (FLAG.write | FLAG.may_replicate);
  replicationOf(client).follow({ host, port }, mayWrite === 0);
  return OK;
}

const REPLICA_OF = { arity: 3, flags: 'admin noscript stale no_async_loading', run: replicaOf };

export const replicationCommands: readonly CommandDeclaration[] = [
  ...syncCommands,
  { name: 'replicaof', ...REPLICA_OF },
  { name: 'slaveof', ...REPLICA_OF },
  ...waitingCommands,
  {
    name: 'role',
    arity: 1,
    flags: 'noscript loading stale fast undoable',
    categories: 'admin dangerous',
    run: ({ engine }) => engine.ports.replication?.role() ?? ['master', 0, []],
  },
];
