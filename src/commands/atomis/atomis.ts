import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import type { Abort } from '../../engine/watches.js';
import { map, OK, type Reply, verbatim } from '../../protocol/reply.js';
import { bytesFromText } from '../../support/bytes.js';
import { ArgumentCursor } from '../kit/arguments.js';
import { helpSubcommand } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';
import { clockSubcommand } from './clock.js';

type Fields = Record<string, Reply | undefined>;

function abortFields(client: Client, abort: Abort): Fields {
  const visible = abort.key === undefined || partsOf(client).access.mayReadKey(client, abort.key) ? abort : undefined;
  const seesOthers = partsOf(client).access.mayUseCommand(client, client.engine.commands.withFullName('client|list')!);
  const by = seesOthers || visible?.by?.id === client.id ? visible?.by : undefined;
  return {
    // Only a key that exists can expire, be evicted or be flushed.
    cause: visible === undefined && abort.cause !== 'condition' ? 'write' : abort.cause,
    key: visible?.key,
    db: visible?.dbIndex,
    command: visible?.command,
    'client-id': by?.id,
    'client-name': by?.name,
    'client-addr': by?.address,
    script: visible?.script,
    'watched-ms': abort.watchedMs,
  };
}

function why(client: Client): Reply {
  const { lastAbort: abort, lastScriptFailure: failure } = client;
  if (abort === undefined && failure === undefined) return null;
  const fields = abort === undefined ? { cause: 'script-error', script: failure!.script } : abortFields(client, abort);
  // A later abort makes the failure old news, unless it is the rollback of a failed command.
  if (failure !== undefined && (failure.abortBefore === abort || abort?.cause === 'runtime-error')) {
    Object.assign(fields, { 'script-error': failure.reply.message, traceback: failure.reply.traceback!() });
  }
  return map(Object.entries(fields).flatMap(([name, value]) => [name, value ?? null]));
}

export const atomisCommand: CommandDeclaration = {
  name: 'atomis',
  arity: -2,
  subcommands: [
    { name: 'why', arity: 2, flags: 'noscript loading stale fast undoable', categories: 'transaction', run: why },
    {
      name: 'doctor',
      arity: -2,
      flags: 'admin noscript loading stale',
      run(client, args) {
        const cursor = new ArgumentCursor(args, 2);
        const isReset = cursor.accept('reset');
        cursor.expectEnd();
        const { doctor } = partsOf(client);
        if (!isReset)
          return verbatim(bytesFromText(doctor.report(partsOf(client).access.mayReadAllKeys(client, args))));
        doctor.reset();
        return OK;
      },
    },
    clockSubcommand,
    helpSubcommand('atomis', [
      ['WHY', 'Tells why the last aborted EXEC of this connection ran nothing, and where its last script failed.'],
      ['DOCTOR [RESET]', 'Reports, or forgets, the pitfalls seen in transactions and scripts.'],
      ['CLOCK (FREEZE [<unix-ms>] | ADVANCE <ms> | RESUME | NOW)', 'Moves, or reads, the clock of a server for tests.'],
    ]),
  ],
};
