import type { CommandDeclaration } from '../../engine/command.js';
import { excerpt } from '../../engine/errors.js';
import { type ErrorReply, error, status } from '../../protocol/reply.js';
import { type Bytes, upperAscii } from '../../support/bytes.js';

/** The HELP subcommand of `name`. Each entry is a usage line and what it does. */
export function helpSubcommand(
  name: string,
  entries: readonly (readonly [usage: string, meaning: string])[],
  categories?: string,
): CommandDeclaration {
  const heading = `${name.toUpperCase()} <subcommand> [<arg> [value] [opt] ...]. Subcommands are:`;
  const help = [...entries, ['HELP', 'Prints this help.'] as const];
  const lines = (): string[] => help.flatMap(([usage, meaning]) => [usage, `    ${meaning}`]);
  return {
    name: 'help',
    arity: 2,
    flags: 'loading stale undoable',
    categories,
    help,
    run: () => [heading, ...lines()].map(status),
  };
}

export const subcommandSyntaxError = (args: readonly Bytes[]): ErrorReply =>
  error(`unknown subcommand or wrong number of arguments for '${excerpt(args[1])}'. Try ${upperAscii(args[0])} HELP.`);
