import { type ErrorReply, error } from '../protocol/reply.js';
import { type Bytes, lowerAscii, upperAscii } from '../support/bytes.js';
import { Command, type CommandDeclaration } from './command.js';
import { excerpt } from './errors.js';

const LONGEST_NAME = 32;
const QUOTED_ARGUMENTS_LENGTH = 128;

/** Finds commands by name, in any letter case. */
export class CommandTable {
  /** Commands and subcommands, by id. */
  readonly all: Command[] = [];
  private readonly byName = new Map<string, Command>();

  constructor(declarations: readonly CommandDeclaration[]) {
    for (const declaration of declarations) {
      if (this.byName.has(declaration.name)) throw new Error(`The command ${declaration.name} is declared twice`);
      const command = this.add(declaration, undefined);
      this.byName.set(declaration.name, command).set(upperAscii(declaration.name), command);
    }
  }

  /** A command that is not a subcommand. */
  named(name: Bytes): Command | undefined {
    if (name.length > LONGEST_NAME) return undefined;
    return this.byName.get(name) ?? this.byName.get(lowerAscii(name));
  }

  /** Takes a name such as `get` or `config|get`. */
  withFullName(fullName: Bytes): Command | undefined {
    const parts = fullName.split('|');
    const command = parts.length <= 2 ? this.resolve(parts) : undefined;
    return parts.length === 2 && command?.parent === undefined ? undefined : command;
  }

  /** The command or subcommand that a request names. */
  resolve(args: readonly Bytes[]): Command | undefined {
    const command = this.named(args[0]);
    if (command?.subcommands === undefined || args.length === 1) return command;
    return command.subcommands.get(lowerAscii(args[1]));
  }

  /** The error for a request that `resolve` found nothing for. */
  unknown(args: readonly Bytes[]): ErrorReply {
    if (this.named(args[0])) return error(`unknown subcommand '${excerpt(args[1])}'. Try ${upperAscii(args[0])} HELP.`);
    let quoted = '';
    for (let index = 1; index < args.length && quoted.length < QUOTED_ARGUMENTS_LENGTH; index++) {
      quoted += `'${excerpt(args[index], QUOTED_ARGUMENTS_LENGTH - quoted.length)}' `;
    }
    return error(`unknown command '${excerpt(args[0])}', with args beginning with: ${quoted}`);
  }

  private add(declaration: CommandDeclaration, parent: Command | undefined): Command {
    const command = new Command(this.all.length, declaration, parent);
    this.all.push(command);
    if (declaration.subcommands) {
      command.subcommands = new Map(declaration.subcommands.map((child) => [child.name, this.add(child, command)]));
    }
    return command;
  }
}
