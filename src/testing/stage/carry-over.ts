// What a new engine needs in order to stand in for another, as commands.
import type { WiredEngine } from '../../create-engine.js';
import { Client } from '../../engine/client.js';
import { DETACHED_LINK } from '../../engine/detached-link.js';
import { ErrorReply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';

/** Runs commands as a client that no list shows, and that needs no password. */
function callerOn(engine: WiredEngine): (args: Bytes[]) => unknown {
  const client = new Client(engine, 0, DETACHED_LINK, 'normal');
  engine.access.logInAsDefault(client);
  client.isAuthenticated = true;
  return (args) => {
    const reply = engine.dispatcher.execute(client, args);
    if (reply instanceof ErrorReply) throw new Error(`The instance cannot be copied: ${args[0]}: ${reply.message}`);
    return reply;
  };
}

export function runAll(engine: WiredEngine, commands: readonly Bytes[][]): void {
  if (commands.length > 0) commands.forEach(callerOn(engine));
}

/** Its keys and functions. */
export function commandsToCopy(engine: WiredEngine): Bytes[][] {
  const call = callerOn(engine);
  const commands = [['FUNCTION', 'RESTORE', call(['FUNCTION', 'DUMP']) as Bytes]];
  for (const { index, keys } of engine.store.databases.filter((db) => db.keys.size > 0)) {
    call(['SELECT', String(index)]);
    commands.push(['SELECT', String(index)]);
    for (const key of Array.from({ length: keys.size }, (_, at) => keys.keyAt(at))) {
      const payload = call(['DUMP', key]) as Bytes | null;
      const expiry = Math.max(0, Number(call(['PEXPIRETIME', key])));
      if (payload !== null) commands.push(['RESTORE', key, String(expiry), payload, 'ABSTTL']);
    }
  }
  return commands;
}

/** The state of a connection that its client library counts on. */
export function commandsToResume(client: Client): Bytes[][] {
  const { settings, pubsub } = client.engine as WiredEngine;
  return [
    ...(client.isAuthenticated && settings.requirepass !== '' ? [['AUTH', settings.requirepass]] : []),
    ['HELLO', String(client.protocol), 'SETNAME', client.name],
    ['SELECT', String(client.dbIndex)],
    ...pubsub.subscriptionsOf(client).map(({ name, isPattern }) => [isPattern ? 'PSUBSCRIBE' : 'SUBSCRIBE', name]),
  ];
}
