import type { Frame, LuaValue } from '../../lua/index.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import type { DebugConsole } from './console.js';

/** The stopped script. */
export interface Debuggee {
  readonly console: DebugConsole;
  /** Innermost first. */
  readonly frames: Frame[];
  show(value: LuaValue): Bytes;
  global(name: 'KEYS' | 'ARGV'): LuaValue;
  evaluate(code: Bytes): void;
  callCommand(args: Bytes[]): void;
}

export type Resumption = 'step' | 'continue' | 'abort';

const MAX_BREAKPOINTS = 64;
const LEAST_MAX_LENGTH = 60;
const LIST_RADIUS = 5;

const HELP = `Commands of the Lua debugger. The first letter is enough.
step, next           Run this line, and stop at the one after it.
continue             Run on to a breakpoint, or to the end.
list [line] [count]  Show count lines on each side of a line. 0 is this line.
whole                Show the whole script.
print [name]         Show the locals, or one local, KEYS or ARGV.
break [line ...]     Show breakpoints, or add some. -line removes one, and 0 all.
trace                Show the calls in progress.
eval <code>          Run Lua code. It does not see the script's locals.
redis <command>      Run a command.
maxlen [length]      Show or set where long values are cut. 0 is nowhere.
abort                End the script with an error. In sync mode its writes stay.
help                 Show this text.

In a script, redis.debug(...) prints its arguments here,
and redis.breakpoint() stops at the next line.`;

const leadingInteger = (text: Bytes | undefined): number => Number.parseInt(text ?? '', 10) || 0;

function changeBreakpoint(console: DebugConsole, word: Bytes): void {
  const { breakpoints } = console;
  const line = Number(word);
  if (!/^(0|-?[1-9]\d{0,17})$/.test(word)) console.print(`Invalid argument:'${word}'`);
  else if (line === 0) {
    breakpoints.clear();
    console.print('All breakpoints removed.');
  } else if (line < 0) {
    console.print(breakpoints.delete(-line) ? 'Breakpoint removed.' : 'No breakpoint in the specified line.');
  } else if (breakpoints.size === MAX_BREAKPOINTS) console.print('Too many breakpoints set.');
  else if (line > console.source.length || breakpoints.has(line)) console.print('Wrong line number.');
  else {
    breakpoints.add(line);
    console.printAround(line, 1);
  }
}

function breakCommand({ console }: Debuggee, words: Bytes[]): void {
  for (const word of words) changeBreakpoint(console, word);
  if (words.length > 0) return;
  const { size } = console.breakpoints;
  console.print(size === 0 ? "No breakpoints set. Use 'b <line>' to add one." : `${size} breakpoints set:`);
  for (const line of console.breakpoints) console.printLine(line);
}

function printVariable(debuggee: Debuggee, name: Bytes): void {
  const { console, frames } = debuggee;
  for (const frame of frames) {
    // Of two locals with one name, Redis shows the outer.
    const local = frame.locals?.().find(([candidate]) => candidate === name);
    if (local === undefined) continue;
    console.printValue(`<value> ${debuggee.show(local[1])}`);
    return;
  }
  if (name === 'KEYS' || name === 'ARGV') console.printValue(`<value> ${debuggee.show(debuggee.global(name))}`);
  else console.print('No such variable.');
}

function printLocals(debuggee: Debuggee): void {
  const locals = debuggee.frames[0].locals!();
  for (const [name, value] of locals) debuggee.console.printValue(`<value> ${name} = ${debuggee.show(value)}`);
  if (locals.length === 0) debuggee.console.print('No local variables in the current context.');
}

function trace({ console, frames }: Debuggee): void {
  for (const [at, { site }] of frames.entries()) {
    if (site === undefined || site.isNative || site.chunk.text === undefined) continue;
    // Lua knows a function by how its caller named it.
    console.print(`${at === 0 ? 'In' : 'From'} ${frames[at + 1]?.site?.subject?.name ?? 'top level'}:`);
    console.printLine(site.line);
  }
}

function maxLength({ console }: Debuggee, words: Bytes[]): void {
  if (words.length === 1) {
    const length = leadingInteger(words[0]);
    console.maxLength = length === 0 ? 0 : Math.max(length, LEAST_MAX_LENGTH);
    console.knowsMaxLength = true;
  }
  console.print(`<value> replies are ${console.maxLength ? `truncated at ${console.maxLength} bytes` : 'unlimited'}.`);
}

function list({ console }: Debuggee, [line, radius]: Bytes[]): void {
  const middle = leadingInteger(line) > 0 ? leadingInteger(line) : console.currentLine;
  console.printAround(middle, radius === undefined ? LIST_RADIUS : leadingInteger(radius));
}

function unknown({ console }: Debuggee): void {
  console.print('<error> Unknown Redis Lua debugger command or wrong number of arguments.');
}

const COMMANDS: Record<string, Resumption | ((debuggee: Debuggee, words: Bytes[]) => void)> = {
  step: 'step',
  next: 'step',
  continue: 'continue',
  abort: 'abort',
  break: breakCommand,
  trace,
  list,
  maxlen: maxLength,
  whole: ({ console }) => console.printAround(1, console.source.length),
  print: (debuggee, words) => (words.length === 1 ? printVariable(debuggee, words[0]) : printLocals(debuggee)),
  eval: (debuggee, words) => debuggee.evaluate(words.join(' ')),
  redis: (debuggee, words) => (words.length > 0 ? debuggee.callCommand(words) : unknown(debuggee)),
  help({ console }) {
    for (const line of HELP.split('\n')) console.print(line);
  },
};

/** Runs one request of the debugging client. Tells how the script goes on, if it does. */
export function runDebuggerCommand(debuggee: Debuggee, [first, ...words]: Bytes[]): Resumption | undefined {
  const given = lowerAscii(first);
  const command = Object.entries(COMMANDS).find(([name]) => given === name || given === name[0])?.[1] ?? unknown;
  if (typeof command === 'string') return command;
  command(debuggee, words);
  return undefined;
}
