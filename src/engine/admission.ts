import { type ErrorReply, error } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import type { Client } from './client.js';
import { type Command, FLAG, type POSTPONED } from './command.js';
import { wrongArity } from './errors.js';
import type { ScriptTraits } from './guards.js';

// Whether a command may run, at each of the four places where one can start. Each check gives the refusal, if any.

const DEBUG_NOT_ALLOWED = error(
  'DEBUG command not allowed. If the enable-debug-command option is set to "local", you can run it from a local ' +
    'connection, otherwise you need to set this option in the configuration file, and then restart the server.',
);
const READ_ONLY_SCRIPT = error('Write commands are not allowed from read-only scripts.');
const WRITES_UNDER_RO = error('Can not execute a script with write flag using *_ro command.');

function allowsDebug({ engine, link }: Client): boolean {
  const setting = engine.settings['enable-debug-command'];
  return setting === 'yes' || (setting === 'local' && link.isLocal);
}

/** A request from a connection, before it runs or is queued. */
export function admitRequest(
  client: Client,
  command: Command,
  args: Bytes[],
): ErrorReply | typeof POSTPONED | undefined {
  if (!command.accepts(args.length)) return wrongArity(command.name);
  if (client.isTrusted) return undefined;
  const { flags } = command;
  if (flags & FLAG.protected && !allowsDebug(client)) return DEBUG_NOT_ALLOWED;
  if (flags & FLAG.no_multi && client.transaction !== undefined) {
    const subject = client.engine.compat.multiRefusalNamesCommand ? `Command '${command.name}'` : 'Command';
    return error(`${subject} not allowed inside a transaction`);
  }
  const guards = client.engine.guards.active;
  if (guards.length > 0) {
    const flagsOfCall = command.flagsOfCall(client, args);
    for (const guard of guards) {
      const refusal = guard.admit?.(client, command, args, flagsOfCall);
      if (refusal !== undefined) return refusal;
    }
  }
  if (client.subscriptionCount > 0 && client.protocol === 2 && (flags & FLAG.subscribed) === 0) {
    const allowed = '(P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET';
    return error(`Can't execute '${command.name}': only ${allowed} are allowed in this context`);
  }
  if ((client.isMonitor || client.kind === 'replica') && flags & (FLAG.write | FLAG.readonly | FLAG.may_replicate)) {
    return error("Replica can't interact with the keyspace");
  }
  return flags & FLAG.allow_busy ? undefined : client.engine.dispatcher.busyError;
}

/** A queued command once more, as EXEC reaches it. */
export function admitQueued(client: Client, command: Command, args: Bytes[]): ErrorReply | undefined {
  const guards = client.engine.guards.active;
  for (let index = 0; index < guards.length && !client.isTrusted; index++) {
    const refusal = guards[index].admitQueued?.(client, command, args);
    if (refusal !== undefined) return refusal;
  }
  return undefined;
}

/** A script that is about to start. `isReadOnly` is for EVAL_RO and its kin. */
export function admitScript(caller: Client, script: ScriptTraits, isReadOnly: boolean): ErrorReply | undefined {
  const guards = caller.engine.guards.active;
  for (let index = 0; index < guards.length && !caller.isTrusted; index++) {
    const refusal = guards[index].admitScript?.(caller, script);
    if (refusal !== undefined) return refusal;
  }
  return isReadOnly && script.declaresFlags && !script.has('no-writes') ? WRITES_UNDER_RO : undefined;
}

/** A command that a script calls, through the script client. */
export function admitScripted(
  client: Client,
  command: Command,
  args: Bytes[],
  script: ScriptTraits,
): ErrorReply | undefined {
  const { engine } = client;
  const { flags } = command;
  if (!command.accepts(args.length))
    return error(
      `Wrong number of args calling ${engine.compat.unbrandedScriptErrors ? '' : 'Redis '}command from script`,
    );
  if (flags & FLAG.noscript)
    return error(`This ${engine.compat.valkeyBarsCommand ? 'Valkey' : 'Redis'} command is not allowed from script`);
  const breaksReadOnly = (flags & (FLAG.write | FLAG.may_replicate)) !== 0 && script.has('no-writes');
  const guards = engine.guards.active;
  for (let index = 0; index < guards.length && !client.caller!.isTrusted; index++) {
    if (breaksReadOnly && guards[index].rank !== 'access') continue;
    const refusal = guards[index].admitScripted?.(client, command, args, script);
    if (refusal !== undefined) return refusal;
  }
  if (breaksReadOnly) return READ_ONLY_SCRIPT;
  if ((flags & FLAG.undoable) === 0 && engine.unit.isAtomic) {
    return error(`'${command.name}' cannot be rolled back, so an atomic unit may not run it`);
  }
  return undefined;
}
