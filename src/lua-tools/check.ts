import { DEFAULT_RELEASE, type Release } from '../config/releases.js';
import { LuaError } from '../lua/index.js';
import type { FunctionNode } from '../lua/syntax/ast.js';
import { parse } from '../lua/syntax/parser.js';
import { ErrorReply } from '../protocol/reply.js';
import { readScriptHeader, SCRIPT_FLAG, scriptFlagNamed } from '../scripting/flags.js';
import { readLibraryHeader } from '../scripting/library-loader.js';
import { type Bytes, lowerAscii } from '../support/bytes.js';
import { type Problem, Problems } from './problems.js';
import { type LuaSource, sourceOf } from './source.js';
import { type Surroundings, surroundingsOf } from './surroundings.js';
import { type Registration, Walker } from './walker.js';
import { checkFailures, checkReadOnlyFunction, checkReadOnlyScript } from './write-rules.js';

export type { Problem };

const FLAG_FIX = `The flags are ${Object.keys(SCRIPT_FLAG).join(', ')}.`;

/** By the first byte. */
const START_FAULTS: Readonly<Record<Bytes, string>> = {
  '\xef': 'a byte-order mark',
  '#': 'a #! line that ends in a lone carriage return',
};

function reportSyntax(error: Bytes, problems: Problems): void {
  const [, line, message] = /^:(\d+): (.*)/s.exec(error)!;
  const foreign = / near '[\x80-\xff]'$/;
  if (foreign.test(message)) {
    const fix = 'Look for a no-break space, a curly quote or an accent outside strings and comments.';
    problems.add('syntax', Number(line), message.replace(foreign, ' near a character that is not ASCII'), fix);
  } else problems.add('syntax', Number(line), message, 'Scripts are Lua 5.1, which has no goto, //, != or +=.');
}

function flagsOf({ flags, line }: Registration, problems: Problems): number {
  let all = 0;
  for (const name of flags) {
    const flag = scriptFlagNamed(lowerAscii(name));
    if (flag === undefined) problems.add('header', line, `there is no flag '${name}'`, FLAG_FIX);
    all |= flag ?? 0;
  }
  return all;
}

function walkScript(main: FunctionNode, flags: number, { commands }: Surroundings, problems: Problems): Walker {
  const walker = new Walker(main, new Set([main]), commands, problems);
  if (flags & SCRIPT_FLAG['no-writes']) checkReadOnlyScript(walker.effects.values(), problems);
  if (!(flags & SCRIPT_FLAG.atomic)) for (const effects of walker.effects.values()) checkFailures(effects, problems);
  return walker;
}

function walkLibrary(main: FunctionNode, { commands }: Surroundings, problems: Problems): Walker {
  // A function is registered after its text, so it takes a first walk to know which are.
  const { registrations } = new Walker(main, new Set(), commands, new Problems());
  const walker = new Walker(main, new Set(registrations.map(({ callback }) => callback)), commands, problems);
  for (const registration of registrations) {
    const flags = flagsOf(registration, problems);
    if (flags & SCRIPT_FLAG['no-writes']) checkReadOnlyFunction(registration.callback, walker.effects, problems);
    if (!(flags & SCRIPT_FLAG.atomic)) checkFailures(walker.effects.get(registration.callback)!, problems);
  }
  if (!walker.names.mentions('redis.register_function')) {
    problems.add('header', 1, 'the library registers no function', 'Call redis.register_function.');
  }
  return walker;
}

/** Throws the server's refusal of the `#!` line, or Lua's syntax error. */
function inspect({ text, isLibrary }: LuaSource, surroundings: Surroundings, problems: Problems): void {
  const { flags, body } = isLibrary
    ? { ...readLibraryHeader(text), flags: 0 }
    : readScriptHeader(text, surroundings.commands.compat);
  const { main } = parse(body, '', 0);
  const { names, values } = isLibrary
    ? walkLibrary(main, surroundings, problems)
    : walkScript(main, flags, surroundings, problems);
  names.report(surroundings, isLibrary, problems);
  if (!names.mentions('redis.setresp')) values.reportNilTests();
}

/** Finds the faults of a script or a library, in order of line, without running it. */
export function checkLua(content: Bytes, compat: Release = DEFAULT_RELEASE): Problem[] {
  const source = sourceOf(content);
  const problems = new Problems();
  if (source.text !== content) {
    const what = START_FAULTS[content[0]] ?? 'blank space before #!';
    const fix = 'Save it as plain UTF-8, with LF or CRLF line endings and any #! line first.';
    problems.add('file-start', 1 - source.skippedLines, `the file starts with ${what}, which Redis refuses`, fix);
  }
  try {
    inspect(source, surroundingsOf(compat), problems);
  } catch (thrown) {
    if (thrown instanceof ErrorReply) {
      const fix = `Write '#!lua flags=...' or '#!lua name=...' on a line of its own. ${FLAG_FIX}`;
      problems.add('header', 1, thrown.message.replace(/^ERR /, ''), fix);
    } else if (thrown instanceof LuaError) reportSyntax(String(thrown.value), problems);
    else throw thrown;
  }
  return problems.list(source.text, source.skippedLines);
}
