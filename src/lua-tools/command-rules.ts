import { absentModuleOf } from '../engine/absent-commands.js';
import { type Command, FLAG } from '../engine/command.js';
import type { CommandTable } from '../engine/command-table.js';
import { excerpt } from '../engine/errors.js';
import { type Bytes, lowerAscii, upperAscii } from '../support/bytes.js';
import type { Facts } from './facts.js';
import type { Problems } from './problems.js';

export interface Request {
  /** With the command's name. */
  readonly args: readonly Facts[];
  /** Any number of arguments may follow, as from `unpack`. */
  readonly isOpen: boolean;
  readonly isProtected: boolean;
  readonly line: number;
}

export const titleOf = (command: Command): string => upperAscii(command.name).replace('|', ' ');

function reportUnknown(words: Bytes[], request: Request, commands: CommandTable, problems: Problems): void {
  const [name, fullName] = [lowerAscii(words[0]), lowerAscii(words.join('|'))];
  const { absent, compat } = commands;
  // The real server has these.
  if (absent.has(name) || absent.has(fullName) || absentModuleOf(compat, name) !== undefined) return;
  const isElsewhere = commands.resolveAny(words) !== undefined;
  problems.add(
    'unknown-command',
    request.line,
    `${compat.release} has no command '${excerpt(words.join(' '))}'`,
    isElsewhere ? 'Another server has it: name yours with --compat.' : 'Correct its name.',
    // That is how a script finds out whether its server has the command.
    isElsewhere && request.isProtected ? 'warning' : 'error',
  );
}

/** Where their pairs begin. An arity cannot say this. */
const PAIRS_FROM: Readonly<Record<string, number>> = { mset: 1, msetnx: 1, hset: 2, hmset: 2 };

function checkCount(command: Command, { args, isOpen, line }: Request, problems: Problems): void {
  const { arity } = command;
  if (!isOpen && command.accepts(args.length) && (args.length - (PAIRS_FROM[command.name] ?? args.length)) % 2 !== 0) {
    problems.add('argument-count', line, `${titleOf(command)} takes pairs, and the last has no value`, 'Add it.');
  }
  if (isOpen ? arity < 0 || args.length <= arity : command.accepts(args.length)) return;
  const nameCount = command.parent === undefined ? 1 : 2;
  const wanted = Math.abs(arity) - nameCount;
  const takes = `${arity < 0 ? 'at least ' : ''}${wanted} argument${wanted === 1 ? '' : 's'}`;
  const fix = args.length < Math.abs(arity) ? 'Add what is missing.' : 'Remove what is too much.';
  problems.add('argument-count', line, `${titleOf(command)} takes ${takes}, not ${args.length - nameCount}`, fix);
}

function checkKeys(command: Command, { args, isOpen, line }: Request, problems: Problems): void {
  const words = args.map(({ literal }) => literal ?? '');
  // With an open end, only the first key has a known place.
  const first = command.likelyKeys.firstKey;
  const uses = isOpen ? [{ index: first, flags: command.declaration.keys?.[0]?.flags ?? [] }] : command.findKeys(words);
  if (!uses.some(({ index, flags }) => index > 0 && args[index]?.isMadeUp && !flags.includes('not_key'))) return;
  problems.add(
    'undeclared-key',
    line,
    `${titleOf(command)} uses a key that does not come from KEYS`,
    'Pass the whole key in KEYS, so that a cluster can route the script.',
  );
}

/** Gives the command, if the request names one that a script may run. */
export function checkRequest(request: Request, commands: CommandTable, problems: Problems): Command | undefined {
  const { args, isOpen, line } = request;
  const name = args[0]?.literal;
  if (args.length === 0 && !isOpen) problems.add('argument-count', line, 'the call names no command', 'Name one.');
  if (name === undefined) return undefined;
  const words = [name];
  if (commands.named(name)?.subcommands !== undefined && (args.length > 1 || isOpen)) {
    if (args[1]?.literal === undefined) return undefined;
    words.push(args[1].literal);
  }
  const command = commands.resolve(words);
  if (command === undefined) {
    reportUnknown(words, request, commands, problems);
  } else if (command.flags & FLAG.noscript) {
    problems.add('barred-command', line, `a script may not call ${titleOf(command)}`, 'Send it from the client.');
  } else {
    checkCount(command, request, problems);
    if (isOpen || command.accepts(args.length)) checkKeys(command, request, problems);
    return command;
  }
  return undefined;
}
