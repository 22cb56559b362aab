import type { Rename } from '../config/settings.js';
import { type ErrorReply, error } from '../protocol/reply.js';
import { type Bytes, bytesToText, lowerAscii, upperAscii } from '../support/bytes.js';
import { absentCommands, absentModuleOf } from './absent-commands.js';
import { Command, type CommandDeclaration } from './command.js';
import type { Compat } from './compat.js';
import { excerpt } from './errors.js';

export type { Rename };

const LONGEST_NAME = 32;
const QUOTED_ARGUMENTS_LENGTH = 128;

type Placed = [declaration: CommandDeclaration, parent: Command | undefined];

function lookUp<Found>(byFullName: ReadonlyMap<string, Found>, args: readonly Bytes[]): Found | undefined {
  const [name, subcommand] = args.slice(0, 2).map((word) => (word.length > LONGEST_NAME ? '' : lowerAscii(word)));
  return name.includes('|') ? undefined : (byFullName.get(`${name}|${subcommand}`) ?? byFullName.get(name));
}

function descend(command: Command | undefined, args: readonly Bytes[]): Command | undefined {
  if (command?.subcommands === undefined || args.length === 1) return command;
  return command.subcommands.get(lowerAscii(args[1]));
}

/** Finds the commands of one server by name, in any letter case. */
export class CommandTable {
  /** That server's commands and subcommands, by id. */
  readonly all: Command[] = [];
  /** Above every id, also those of commands that only a log or a primary may send. */
  readonly size: number;
  /** What that server has and Atomis lacks, by full name. */
  readonly absent: ReadonlyMap<string, string>;
  /** As clients must name them, which `rename-command` changes. */
  private byName = new Map<string, Command>();
  private readonly byDeclaredName = this.byName;
  private longestName = LONGEST_NAME;
  /** What that server lacks, by full name. */
  private readonly foreign = new Map<string, Command>();

  constructor(
    declarations: readonly CommandDeclaration[],
    readonly compat: Compat,
    renames: readonly Rename[] = [],
  ) {
    const lacking: Placed[] = [];
    for (const declaration of declarations) {
      if (this.byName.has(declaration.name)) throw new Error(`The command ${declaration.name} is declared twice`);
      const command = this.add(declaration, undefined, lacking);
      if (command) this.byName.set(declaration.name, command).set(upperAscii(declaration.name), command);
    }
    for (const [declaration, parent] of lacking) {
      const command = new Command(this.all.length + this.foreign.size, declaration, parent);
      this.foreign.set(command.name, command);
      for (const child of declaration.subcommands ?? []) lacking.push([child, command]);
    }
    this.size = this.all.length + this.foreign.size;
    this.absent = absentCommands(compat);
    if (renames.length > 0) this.byName = new Map(this.byName);
    for (const rename of renames) this.rename(rename);
  }

  /** A command that is not a subcommand. */
  named(name: Bytes): Command | undefined {
    if (name.length > this.longestName) return undefined;
    return this.byName.get(name) ?? this.byName.get(lowerAscii(name));
  }

  /** The commands that a client can send, without their subcommands. */
  get reachable(): Command[] {
    return [...new Set(this.byName.values())];
  }

  /** Takes a name such as `get` or `config|get`, as it was before any renaming. */
  withFullName(fullName: Bytes): Command | undefined {
    const parts = fullName.split('|');
    const command = parts.length <= 2 ? this.resolveDeclared(parts) : undefined;
    return parts.length === 2 && command?.parent === undefined ? undefined : command;
  }

  /** The command or subcommand that a request names. */
  resolve(args: readonly Bytes[]): Command | undefined {
    return descend(this.named(args[0]), args);
  }

  /** For a log or a primary's stream, whose data loads whatever server wrote it. */
  resolveAny(args: readonly Bytes[]): Command | undefined {
    return this.resolveDeclared(args) ?? lookUp(this.foreign, args) ?? this.resolve(args);
  }

  /** The error for a request that `resolve` found nothing for. */
  unknown(args: readonly Bytes[]): ErrorReply {
    const missing = lookUp(this.absent, args) ?? absentModuleOf(this.compat, lowerAscii(excerpt(args[0])));
    if (missing !== undefined) {
      const name = this.named(args[0]) ? `subcommand '${args[1]}'` : `command '${excerpt(args[0])}'`;
      return error(`unknown ${name}: Atomis does not have ${missing}`);
    }
    if (this.named(args[0])) return error(`unknown subcommand '${excerpt(args[1])}'. Try ${upperAscii(args[0])} HELP.`);
    if (args.length === 1 && this.compat.bareUnknownCommand) return error(`unknown command '${excerpt(args[0])}'`);
    let quoted = '';
    for (let index = 1; index < args.length && quoted.length < QUOTED_ARGUMENTS_LENGTH; index++) {
      quoted += `'${excerpt(args[index], QUOTED_ARGUMENTS_LENGTH - quoted.length)}' `;
    }
    return error(`unknown command '${excerpt(args[0])}', with args beginning with: ${quoted}`);
  }

  private resolveDeclared(args: readonly Bytes[]): Command | undefined {
    const [name] = args;
    if (name.length > LONGEST_NAME) return undefined;
    return descend(this.byDeclaredName.get(name) ?? this.byDeclaredName.get(lowerAscii(name)), args);
  }

  /** An error never repeats the new name, which is a secret. */
  private rename([name, newName]: Rename): void {
    const command = this.named(name);
    if (command === undefined && (this.absent.has(lowerAscii(name)) || absentModuleOf(this.compat, lowerAscii(name))))
      return;
    const fault = (reason: string): Error => new Error(`rename-command ${bytesToText(name)}: ${reason}`);
    if (command === undefined) throw fault('there is no such command');
    for (const spell of [lowerAscii, upperAscii]) this.byName.delete(spell(name));
    if (newName === '') return;
    if (this.named(newName)) throw fault('a command has the new name already');
    for (const spell of [lowerAscii, upperAscii]) this.byName.set(spell(newName), command);
    this.longestName = Math.max(this.longestName, newName.length);
    command.runAsDeclared();
  }

  private add(declared: CommandDeclaration, parent: Command | undefined, lacking: Placed[]): Command | undefined {
    const { compat } = this;
    const { since } = declared;
    if (since !== undefined && !compat.has(since)) {
      lacking.push([declared, parent]);
      return undefined;
    }
    const revisions = declared.revisions?.filter((revision) => compat.has(revision.since)) ?? [];
    const declaration: CommandDeclaration = Object.assign({}, declared, ...revisions, { since });
    const command = new Command(this.all.length, declaration, parent);
    this.all.push(command);
    if (declaration.subcommands) {
      const children = declaration.subcommands.flatMap((child) => this.add(child, command, lacking) ?? []);
      command.subcommands = new Map(children.map((child) => [child.declaration.name, child]));
    }
    return command;
  }
}
