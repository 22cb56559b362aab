import { FLAG } from '../engine/command.js';
import type { Compat } from '../engine/compat.js';
import type { ScriptFlagName } from '../engine/guards.js';
import { error } from '../protocol/reply.js';
import { splitArguments } from '../protocol/split-arguments.js';
import { type Bytes, lowerAscii } from '../support/bytes.js';

/** In the order that FUNCTION LIST shows them. `atomic` is Atomis's own. */
export const SCRIPT_FLAG: Readonly<Record<ScriptFlagName, number>> = {
  'no-writes': 1 << 0,
  'allow-oom': 1 << 1,
  'allow-stale': 1 << 2,
  'no-cluster': 1 << 3,
  'allow-cross-slot-keys': 1 << 4,
  atomic: 1 << 5,
};

/** An EVAL script with no `#!` line, which says nothing of itself in advance. */
export const UNDECLARED: number = 1 << 6;

const MAX_SHEBANG_BYTES = 64 * 1024;

export const scriptFlagNamed = (name: Bytes): number | undefined =>
  Object.hasOwn(SCRIPT_FLAG, name) ? SCRIPT_FLAG[name as ScriptFlagName] : undefined;

export const namesOfScriptFlags = (flags: number): string[] =>
  Object.keys(SCRIPT_FLAG).filter((name) => flags & SCRIPT_FLAG[name as ScriptFlagName]);

/** The flags of an EVAL or FCALL that runs a script with these flags. */
export function commandFlagsFor(scriptFlags: number, commandFlags: number): number {
  if (scriptFlags & UNDECLARED) return commandFlags;
  let flags = commandFlags & ~(FLAG.stale | FLAG.may_replicate);
  if (!(scriptFlags & SCRIPT_FLAG['no-writes'])) flags |= FLAG.write;
  if (!(scriptFlags & (SCRIPT_FLAG['no-writes'] | SCRIPT_FLAG['allow-oom']))) flags |= FLAG.denyoom;
  return scriptFlags & SCRIPT_FLAG['allow-stale'] ? flags | FLAG.stale : flags;
}

/** Takes the `#!` line off. The body keeps the line break, so that line numbers stay right. */
export function splitShebang(source: Bytes): { words: Bytes[] | undefined; body: Bytes } | undefined {
  const end = source.indexOf('\n');
  if (end < 0 || end > MAX_SHEBANG_BYTES) return undefined;
  const line = source.slice(0, end);
  return line.includes('\0') ? undefined : { words: splitArguments(line), body: source.slice(end) };
}

/** Reads the flags of an EVAL script. Throws the error reply. */
export function readScriptHeader(source: Bytes, compat: Compat): { flags: number; body: Bytes } {
  if (!source.startsWith('#!')) return { flags: UNDECLARED, body: source };
  const shebang = splitShebang(source);
  if (shebang === undefined) throw error('Invalid script shebang');
  if (shebang.words === undefined) throw error('Invalid engine in script shebang');
  const [engine, ...options] = shebang.words;
  if (!compat.scriptingEngines && engine !== '#!lua') throw error(`Unexpected engine in script shebang: ${engine}`);
  let flags = 0;
  for (const option of options) {
    if (!option.startsWith('flags=')) throw error(`Unknown lua shebang option: ${option}`);
    for (const name of option === 'flags=' ? [] : option.slice('flags='.length).split(',')) {
      const flag = scriptFlagNamed(name);
      if (flag === undefined) throw error(`Unexpected flag in script shebang: ${name}`);
      flags |= flag;
    }
  }
  if (lowerAscii(engine) !== '#!lua') throw error(`Could not find scripting engine '${engine.slice(2)}'`);
  return { flags, body: shebang.body };
}
