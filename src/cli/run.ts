import { parseArgs } from 'node:util';
import { DEFAULT_RELEASE } from '../config/releases.js';
import { inMemorySettings } from '../config/settings.js';
import type { WiredEngine } from '../create-engine.js';
import { checkLua } from '../lua-tools/check.js';
import { sourceOf } from '../lua-tools/source.js';
import { type ChangedKey, traceScript } from '../lua-tools/trace.js';
import { Instance } from '../node/instance/instance.js';
import { nodePlatform } from '../node/instance/platform.js';
import { ErrorReply, type Reply } from '../protocol/reply.js';
import { showCommand, showReply, showWord } from '../protocol/show.js';
import { type Bytes, bytesFromText, bytesToText } from '../support/bytes.js';
import { printProblem } from './check.js';
import { fillFromCommands, fillFromDump } from './fill.js';
import { readInput, releaseNamed } from './input-file.js';
import { EXIT_FINDING, UsageError } from './subcommand.js';

const TEXT = { type: 'string' } as const;
const OPTIONS = { function: TEXT, commands: TEXT, dump: TEXT, compat: TEXT };

function print(label: string, text: string): void {
  console.log(label + text.replaceAll('\n', `\n${' '.repeat(label.length)}`));
}

function printChange({ dbIndex, key, before, after }: ChangedKey): void {
  const name = showWord(key) + (dbIndex === 0 ? '' : ` in database ${dbIndex}`);
  const was = before === undefined || before === after ? '' : before === null ? ' (new)' : ` (was ${before})`;
  console.log(`changed ${name}: ${after ?? 'deleted'}${was}`);
}

function printReply(reply: Reply): number {
  print('reply ', showReply(reply));
  if (!(reply instanceof ErrorReply)) return 0;
  for (const call of reply.traceback?.() ?? []) console.log(`    at ${bytesToText(call)}`);
  return EXIT_FINDING;
}

/** Throws the server's refusal of the library. */
function loadFunction({ libraries }: WiredEngine, source: Bytes, wanted: string | undefined): Bytes {
  const loaded = libraries.load(source, true, true);
  const names = libraries.all.find(({ name }) => name === loaded)!.functions.map(({ script }) => script.name);
  const name = wanted === undefined && names.length === 1 ? names[0] : wanted;
  if (name !== undefined && names.some((known) => known.toLowerCase() === name.toLowerCase())) return name;
  throw new UsageError(`Give --function one of the library's functions: ${names.join(', ')}.`);
}

/** Runs a script on an instance of its own, and prints what it does. */
export async function run(argv: string[]): Promise<number> {
  const comma = argv.includes(',') ? argv.indexOf(',') : argv.length;
  const { values, positionals } = parseArgs({ args: argv.slice(0, comma), allowPositionals: true, options: OPTIONS });
  const [path, ...keys] = positionals;
  if (path === undefined) throw new UsageError('Give the Lua file to run.');
  const content = readInput(path);
  const { text, skippedLines, isLibrary } = sourceOf(content);
  if (values.function !== undefined && !isLibrary) {
    throw new UsageError(`--function needs a library, and ${path} does not start with '#!lua name='.`);
  }
  // The server's refusal would name no file.
  const refusal = checkLua(content).find(({ rule }) => rule === 'syntax');
  if (refusal !== undefined) {
    printProblem(path, refusal);
    return EXIT_FINDING;
  }
  const instance = await Instance.open(
    nodePlatform((level, message) => console.log(`log ${level}: ${message}`)),
    { ...inMemorySettings(), compat: releaseNamed(values.compat ?? DEFAULT_RELEASE), loglevel: 'nothing' },
  );
  const { engine } = instance;
  try {
    if (values.dump !== undefined) await fillFromDump(instance, values.dump);
    if (values.commands !== undefined) await fillFromCommands(engine, values.commands);
    engine.settings.loglevel = 'debug';
    engine.runner.files.add(path, content);
    const start = isLibrary ? ['FCALL', loadFunction(engine, text, values.function)] : ['EVAL', text];
    const request = [...start, String(keys.length), ...[...keys, ...argv.slice(comma + 1)].map(bytesFromText)];
    const { reply, changes } = await traceScript(engine, request, ({ line, args, reply, protocol }) => {
      console.log(`${path}:${line + skippedLines}: ${showCommand(args)}`);
      print('  -> ', showReply(reply, protocol));
    });
    changes.forEach(printChange);
    return printReply(reply);
  } catch (thrown) {
    if (thrown instanceof ErrorReply) return printReply(thrown);
    throw thrown;
  } finally {
    engine.settings.loglevel = 'nothing';
    await instance.close();
  }
}
