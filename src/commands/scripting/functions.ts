import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Outcome } from '../../engine/command.js';
import { error, map, OK, type Reply, set, status } from '../../protocol/reply.js';
import { RdbError } from '../../rdb/format.js';
import { decodeLibraries, encodeLibraries } from '../../rdb/payload.js';
import { namesOfScriptFlags } from '../../scripting/flags.js';
import type { Library, RegisteredFunction } from '../../scripting/library-loader.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { matchesGlob } from '../../support/glob.js';
import { ArgumentCursor, isFlushMode, isKeyword } from '../kit/arguments.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';
import { keyCountArg, killSubcommand, ON_ALL_SHARDS, runnerCommands } from './runners.js';

const BAD_KEY_COUNT = error('Bad number of keys provided');

function fcall(client: Client, args: Bytes[], isReadOnly: boolean): Outcome {
  const script = partsOf(client).libraries.functionNamed(args[1]);
  if (script === undefined) return error('Function not found');
  return partsOf(client).runner.run(client, script, args, keyCountArg(args, BAD_KEY_COUNT), isReadOnly);
}

function load(client: Client, args: Bytes[]): Reply {
  const options = args.slice(2, -1);
  const unknown = options.find((option) => !isKeyword(option, 'replace'));
  if (unknown !== undefined) return error(`Unknown option given: ${unknown}`);
  const name = partsOf(client).libraries.load(args.at(-1)!, options.length > 0, !client.isTrusted);
  client.wrote(1);
  return name;
}

const describeFunction = ({ script, description }: RegisteredFunction): Reply =>
  map(['name', script.name, 'description', description, 'flags', set(namesOfScriptFlags(script.flags).map(status))]);

function describeLibrary({ name, functions, source }: Library, withCode: boolean): Reply {
  const fields = ['library_name', name, 'engine', 'LUA', 'functions', functions.map(describeFunction)];
  return map(withCode ? [...fields, 'library_code', source] : fields);
}

function list(client: Client, args: Bytes[]): Reply {
  const cursor = new ArgumentCursor(args, 2);
  let withCode = false;
  let pattern: Bytes | undefined;
  while (cursor.remaining > 0) {
    if (!withCode && cursor.accept('withcode')) withCode = true;
    else if (pattern === undefined && cursor.accept('libraryname')) {
      if (cursor.remaining === 0) return error('library name argument was not given');
      pattern = cursor.next();
    } else return error(`Unknown argument ${cursor.next()}`);
  }
  return partsOf(client)
    .libraries.all.filter(({ name }) => matchesGlob(pattern ?? '*', name, true))
    .map((library) => describeLibrary(library, withCode));
}

function stats(client: Client): Reply {
  const { engine } = client;
  const { script, request, startedAtMs } = partsOf(client).runner;
  if (script?.sandbox.kind === 'script') return engine.dispatcher.busyError!;
  const durationMs = Math.round(engine.platform.monotonicMs() - (startedAtMs ?? 0));
  const running = script ? map(['name', script.name, 'command', request, 'duration_ms', durationMs]) : null;
  const { all, functionCount } = partsOf(client).libraries;
  const counts = map(['libraries_count', all.length, 'functions_count', functionCount]);
  return map(['running_script', running, 'engines', map(['LUA', counts])]);
}

function sourcesOf(payload: Bytes): Bytes[] {
  try {
    return decodeLibraries(payload);
  } catch (thrown) {
    if (!(thrown instanceof RdbError)) throw thrown;
    if (thrown.fault === 'unsupported') throw error('given type is not a function');
    throw error(thrown.fault === 'malformed' ? 'can not read data type' : 'DUMP payload version or checksum are wrong');
  }
}

function restore(client: Client, args: Bytes[]): Reply {
  if (args.length > 4) return subcommandSyntaxError(args);
  const policy = lowerAscii(args[3] ?? 'append');
  if (policy !== 'append' && policy !== 'replace' && policy !== 'flush') {
    return error('Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.');
  }
  partsOf(client).libraries.restore(sourcesOf(args[2]), policy, !client.isTrusted);
  client.wrote(1);
  return OK;
}

function flush(client: Client, args: Bytes[]): Reply {
  if (args.length > 3) return subcommandSyntaxError(args);
  if (!args.slice(2).every(isFlushMode)) return error('FUNCTION FLUSH only supports SYNC|ASYNC option');
  partsOf(client).libraries.flush();
  client.wrote(1);
  return OK;
}

const functionSubcommands: CommandDeclaration[] = [
  { name: 'load', arity: -3, flags: 'write denyoom noscript', tips: ON_ALL_SHARDS, run: load },
  { name: 'restore', arity: -3, flags: 'write denyoom noscript', tips: ON_ALL_SHARDS, run: restore },
  { name: 'flush', arity: -2, flags: 'write noscript', tips: ON_ALL_SHARDS, run: flush },
  { name: 'list', arity: -2, flags: 'noscript undoable', tips: 'nondeterministic_output_order', run: list },
  {
    name: 'delete',
    arity: 3,
    flags: 'write noscript',
    tips: ON_ALL_SHARDS,
    run(client, args) {
      partsOf(client).libraries.delete(args[2]);
      client.wrote(1);
      return OK;
    },
  },
  {
    name: 'dump',
    arity: 2,
    flags: 'noscript undoable',
    run: (client) => encodeLibraries(partsOf(client).libraries.sources()),
  },
  {
    name: 'stats',
    arity: 2,
    flags: 'noscript allow_busy undoable',
    tips: 'nondeterministic_output request_policy:all_shards response_policy:special',
    run: stats,
  },
  killSubcommand('function'),
  helpSubcommand('function', [
    ['LOAD [REPLACE] <code>', 'Runs a library, which starts with "#!lua name=<name>", and keeps its functions.'],
    ['DELETE <library>', 'Removes a library and its functions.'],
    ['LIST [LIBRARYNAME <pattern>] [WITHCODE]', 'Describes the libraries.'],
    ['STATS', 'Shows the function that is running, and how many there are.'],
    ['KILL', 'Stops the function that is running, if its writes can be undone or it made none.'],
    ['FLUSH [ASYNC|SYNC]', 'Removes all libraries.'],
    ['DUMP', 'Gives all libraries as a payload for RESTORE.'],
    ['RESTORE <payload> [FLUSH|APPEND|REPLACE]', 'Loads the libraries in a payload.'],
  ]),
];

export const functionCommands: readonly CommandDeclaration[] = [
  ...runnerCommands('fcall', (client, args) => partsOf(client).libraries.functionNamed(args[1])?.flags, fcall),
  {
    name: 'function',
    arity: -2,
    subcommands: functionSubcommands.map((subcommand) => ({ ...subcommand, categories: 'scripting' })),
  },
];
