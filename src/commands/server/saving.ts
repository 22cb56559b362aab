import type { ShutdownOption } from '../../config/settings.js';
import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler, Outcome } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import type { PersistencePort } from '../../engine/ports.js';
import { type ErrorReply, error, OK, type Reply, status } from '../../protocol/reply.js';
import { type Bytes, bytesFromText, lowerAscii } from '../../support/bytes.js';
import { isKeyword } from '../kit/arguments.js';

const ALREADY_SAVING = error('Background save already in progress');
const BUSY_REWRITING = error(
  "Another child process is active (AOF?): can't BGSAVE right now. " +
    'Use BGSAVE SCHEDULE in order to schedule a BGSAVE whenever possible.',
);
const SHUTDOWN_OPTIONS: readonly string[] = ['nosave', 'save', 'now', 'force'] satisfies ShutdownOption[];

function filesOf({ engine }: Client): PersistencePort {
  const files = engine.ports.persistence;
  if (files === undefined) throw error("this instance lives in memory and has no files: open it with a 'dir'");
  return files;
}

/** Answers OK when the work is done. Other clients are served meanwhile. */
function answerAfter(client: Client, work: () => Promise<void>, refuse: (reason: Bytes) => ErrorReply): Outcome {
  const fail = (thrown: Error): Reply => refuse(bytesFromText(thrown.message));
  const answer = (): Promise<Reply> => work().then(() => OK, fail);
  return client.engine.blocking.blockDuring(client, answer, () => refuse('the client cannot wait here'));
}

function save(client: Client): Outcome {
  const files = filesOf(client);
  if (files.isSavingInBackground) return ALREADY_SAVING;
  return answerAfter(
    client,
    () => files.save(),
    (reason) => error(`the RDB file was not saved: ${reason}`),
  );
}

function saveInBackground(client: Client, args: Bytes[]): Reply {
  const maySchedule = args.length === 2 && isKeyword(args[1], 'schedule');
  if (args.length > 1 && !maySchedule) return SYNTAX_ERROR;
  const files = filesOf(client);
  if (files.isSavingInBackground) return ALREADY_SAVING;
  const isInTransaction = client.transaction !== undefined;
  if (files.isRewriting && !maySchedule && !isInTransaction) return BUSY_REWRITING;
  client.engine.unit.onCommit(() => files.saveInBackground());
  return status(`Background saving ${files.isRewriting || isInTransaction ? 'scheduled' : 'started'}`);
}

function rewriteInBackground(client: Client): Reply {
  const files = filesOf(client);
  if (files.isRewriting) return error('Background append only file rewriting already in progress');
  const isLater = files.isSavingInBackground || client.transaction !== undefined;
  client.engine.unit.onCommit(() => files.rewriteInBackground());
  return status(`Background append only file rewriting ${isLater ? 'scheduled' : 'started'}`);
}

function shutdown(client: Client, args: Bytes[]): Outcome {
  const { engine } = client;
  const words = args.slice(1).map(lowerAscii);
  const lifetime = engine.ports.lifetime;
  if (words.length > 0 && words.every((word) => word === 'abort')) {
    return lifetime?.abortShutdown() ? OK : error('No shutdown in progress.');
  }
  const isContradictory = words.includes('save') && words.includes('nosave');
  // SAFE and FAILOVER concern the other nodes of a cluster, and there are none.
  const known = engine.compat.has('valkey-9') ? [...SHUTDOWN_OPTIONS, 'safe', 'failover'] : SHUTDOWN_OPTIONS;
  if (isContradictory || !words.every((word) => known.includes(word))) return SYNTAX_ERROR;
  if (engine.dispatcher.busyError !== undefined && !words.includes('nosave')) return engine.dispatcher.busyError;
  if (lifetime === undefined) return error('this instance cannot be shut down by a command');
  if (words.includes('save') && !words.includes('force')) filesOf(client);
  const options = words as ShutdownOption[];
  return answerAfter(
    client,
    () => lifetime.shutdown(options),
    () => error('Errors trying to SHUTDOWN. Check logs.'),
  );
}

function reload(client: Client, what: string, work: (files: PersistencePort) => Promise<void>): Outcome {
  const files = filesOf(client);
  if (client.engine.settings.replicaof !== undefined) return error('a replica takes its data from its primary alone');
  return answerAfter(
    client,
    () => work(files),
    (reason) => error(`Error trying to load the ${what}: ${reason}`),
  );
}

/** DEBUG RELOAD [NOSAVE] */
export const debugReload: Handler = (client, args) => {
  if (!args.slice(2).every((arg) => isKeyword(arg, 'nosave')))
    return error('DEBUG RELOAD only supports the NOSAVE option.');
  return reload(client, 'RDB dump', (files) => files.reloadRdb(args.length === 2));
};

/** DEBUG LOADAOF */
export const debugLoadAof: Handler = (client) => reload(client, 'AOF', (files) => files.reloadAof());

const SAVING_FLAGS = 'admin noscript no_async_loading';

export const savingCommands: readonly CommandDeclaration[] = [
  { name: 'save', arity: 1, flags: `${SAVING_FLAGS} no_multi`, run: save },
  { name: 'bgsave', arity: -1, flags: SAVING_FLAGS, run: saveInBackground },
  { name: 'bgrewriteaof', arity: 1, flags: SAVING_FLAGS, run: rewriteInBackground },
  {
    name: 'lastsave',
    arity: 1,
    flags: 'loading stale fast undoable',
    categories: 'admin dangerous',
    tips: 'nondeterministic_output',
    run: ({ engine }) =>
      Math.floor((engine.ports.persistence?.lastSaveAtMs ?? engine.ports.lifetime?.startedAtMs ?? 0) / 1000),
  },
  { name: 'shutdown', arity: -1, flags: 'admin noscript loading stale no_multi allow_busy', run: shutdown },
];
