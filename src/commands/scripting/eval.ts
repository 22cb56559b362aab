import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Outcome } from '../../engine/command.js';
import { ErrorReply, error, OK } from '../../protocol/reply.js';
import { DebugSession } from '../../scripting/debugger/session.js';
import { readScriptHeader } from '../../scripting/flags.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { isFlushMode } from '../kit/arguments.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';
import { keyCountArg, killSubcommand, runnerCommands } from './runners.js';

const NO_SCRIPT = new ErrorReply('NOSCRIPT No matching script. Please use EVAL.');
const NO_SUCH_SCRIPT = new ErrorReply('NOSCRIPT No matching script.');
const noScript = ({ engine }: Client): ErrorReply => (engine.compat.shortNoScript ? NO_SUCH_SCRIPT : NO_SCRIPT);
const SHA_LENGTH = 40;
const ON_ALL_NODES = 'request_policy:all_nodes response_policy:all_succeeded';

function debugSource(client: Client, args: Bytes[], isReadOnly: boolean): Outcome {
  if (client.transaction !== undefined) return error('A script cannot be debugged inside MULTI');
  return new DebugSession(partsOf(client).runner, client, args).start(keyCountArg, isReadOnly);
}

function evalSource(client: Client, args: Bytes[], isReadOnly: boolean): Outcome {
  if (client.debugMode !== undefined) return debugSource(client, args, isReadOnly);
  const keyCount = keyCountArg(args);
  const script = partsOf(client).scripts.withSource(args[1]);
  return partsOf(client).runner.run(client, script, args, keyCount, isReadOnly);
}

function evalSha(client: Client, args: Bytes[], isReadOnly: boolean): Outcome {
  if (args[1].length !== SHA_LENGTH) return noScript(client);
  if (client.debugMode !== undefined) return error('Please use EVAL instead of EVALSHA for debugging');
  const keyCount = keyCountArg(args);
  const script = partsOf(client).scripts.withSha(args[1]);
  return script ? partsOf(client).runner.run(client, script, args, keyCount, isReadOnly) : noScript(client);
}

function flagsOfSource(client: Client, args: Bytes[]): number | undefined {
  try {
    return readScriptHeader(args[1], client.engine.compat).flags;
  } catch {
    // The handler reports a bad header.
    return undefined;
  }
}

const flagsOfSha = (client: Client, args: Bytes[]): number | undefined =>
  partsOf(client).scripts.withSha(args[1])?.flags;

const scriptSubcommands: CommandDeclaration[] = [
  {
    name: 'load',
    arity: 3,
    flags: 'noscript stale',
    traits: ['takes-source'],
    tips: ON_ALL_NODES,
    run: (client, args) => partsOf(client).scripts.pin(args[2]).name,
  },
  {
    name: 'exists',
    arity: -3,
    flags: 'noscript undoable',
    revisions: [{ since: 'valkey-9', flags: 'noscript stale undoable' }],
    traits: ['takes-sha'],
    tips: 'request_policy:all_shards response_policy:agg_logical_and',
    run: (client, args) => args.slice(2).map((sha) => Number(partsOf(client).scripts.has(lowerAscii(sha)))),
  },
  {
    name: 'flush',
    arity: -2,
    flags: 'noscript',
    revisions: [{ since: 'valkey-9', flags: 'noscript stale' }],
    tips: ON_ALL_NODES,
    run(client, args) {
      if (args.length > 3 || !args.slice(2).every(isFlushMode))
        return error('SCRIPT FLUSH only support SYNC|ASYNC option');
      partsOf(client).scripts.flush();
      return OK;
    },
  },
  {
    name: 'show',
    since: 'valkey-8',
    arity: 3,
    flags: 'noscript undoable',
    revisions: [{ since: 'valkey-9', flags: 'noscript stale undoable' }],
    run: (client, args) => partsOf(client).scripts.sourceOf(args[2]) ?? NO_SUCH_SCRIPT,
  },
  killSubcommand('script'),
  {
    name: 'debug',
    arity: 3,
    revisions: [{ since: 'valkey-9', arity: -3 }],
    flags: 'noscript',
    run(client, args) {
      if (args.length > 4) return subcommandSyntaxError(args);
      if (args.length === 4 && lowerAscii(args[3]) !== 'lua') {
        return error(`No scripting engine found with name '${args[3]}' to enable debug`);
      }
      const mode = lowerAscii(args[2]);
      if (mode !== 'yes' && mode !== 'sync' && mode !== 'no') return error('Use SCRIPT DEBUG YES/SYNC/NO');
      client.debugMode = mode === 'no' ? undefined : mode;
      return OK;
    },
  },
];

export const evalCommands: readonly CommandDeclaration[] = [
  ...runnerCommands('eval', flagsOfSource, evalSource, 'takes-source'),
  ...runnerCommands('evalsha', flagsOfSha, evalSha, 'takes-sha'),
  {
    name: 'script',
    arity: -2,
    subcommands: [
      ...scriptSubcommands,
      helpSubcommand('script', [
        ['DEBUG (YES|SYNC|NO)', 'Runs the next EVAL under the debugger. YES undoes its writes, and SYNC keeps them.'],
        ['EXISTS <sha1> [<sha1> ...]', 'Tells for each SHA-1 whether its script is cached.'],
        ['FLUSH [ASYNC|SYNC]', 'Empties the cache.'],
        ['KILL', 'Stops the script that is running, if its writes can be undone or it made none.'],
        ['LOAD <script>', 'Compiles a script and keeps it until the next flush.'],
        ['SHOW <sha1>', 'Gives the source of a cached script. Only Valkey has it.'],
      ]),
    ].map((subcommand) => ({ ...subcommand, categories: 'scripting' })),
  },
];
