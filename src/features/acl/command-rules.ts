import { absentModuleOf } from '../../engine/absent-commands.js';
import type { Command } from '../../engine/command.js';
import type { CommandTable } from '../../engine/command-table.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { categoriesIn, commandsInCategory } from './categories.js';
import { BAD_SYNTAX, hasSeparator, RuleError, UNKNOWN_NAME } from './rule-error.js';

const MODULE_CATEGORIES = '@json @search @timeseries @bloom @cuckoo @cms @topk @tdigest'.split(' ');

/** Which commands a selector admits: the outcome of its `+` and `-` rules. */
export class CommandRules {
  /** By command id. */
  private isAllowed: boolean[];
  /** Commands that are allowed only with one of these first arguments. */
  private firstArguments = new Map<Command, readonly Bytes[]>();
  private startsFromAll = false;
  /** Rules written for Redis may name these. A denial is kept, so that a saved file stays safe for a server that has them. */
  private deniedAbsent = new Set<string>();
  /** The rules since the last `@all`, without those that a later one replaced. */
  private given: readonly Bytes[] = [];

  constructor(readonly table: CommandTable) {
    this.isAllowed = table.all.map(() => false);
  }

  get allowsAll(): boolean {
    return !this.isAllowed.includes(false);
  }

  copy(): CommandRules {
    const copy = new CommandRules(this.table);
    copy.isAllowed = [...this.isAllowed];
    copy.firstArguments = new Map(this.firstArguments);
    copy.startsFromAll = this.startsFromAll;
    copy.deniedAbsent = new Set(this.deniedAbsent);
    copy.given = this.given;
    return copy;
  }

  allows(command: Command, firstArgument: Bytes | undefined): boolean {
    if (this.isAllowed[command.id]) return true;
    if (firstArgument === undefined) return false;
    return this.firstArguments.get(command)?.some((arg) => lowerAscii(arg) === lowerAscii(firstArgument)) ?? false;
  }

  /** `target` is what follows the sign: `@category`, `command`, `command|subcommand` or `command|argument`. */
  apply(isAllowing: boolean, target: Bytes): void {
    const name = lowerAscii(target);
    if (name === '@all') {
      this.startsFromAll = isAllowing;
      this.deniedAbsent.clear();
    }
    const commands = this.commandsNamed(name);
    if (commands !== undefined) for (const command of commands) this.set(command, isAllowing);
    else if (this.table.absent.has(name) || this.isOfAbsentModule(name))
      this.deniedAbsent[isAllowing ? 'delete' : 'add'](name);
    else if (isAllowing && name[0] !== '@' && name.includes('|')) this.allowFirstArgument(target);
    else throw new RuleError(UNKNOWN_NAME);
    const isReplaced = (rule: Bytes): boolean => rule.slice(1) === name || rule.startsWith(`${name}|`, 1);
    this.given =
      name === '@all' ? [] : [...this.given.filter((rule) => !isReplaced(rule)), (isAllowing ? '+' : '-') + name];
  }

  describe(): Bytes {
    if (!this.table.compat.laterAcl) return this.summarise();
    return [this.startsFromAll ? '+@all' : '-@all', ...this.given].join(' ');
  }

  /** Short rules with the same outcome: a starting point, the categories that fit best, and then the exceptions. */
  private summarise(): Bytes {
    const described = new CommandRules(this.table);
    const rules: Bytes[] = [];
    const add = (isAllowing: boolean, target: Bytes): void => {
      described.apply(isAllowing, target);
      rules.push((isAllowing ? '+' : '-') + target);
    };
    add(this.startsFromAll, '@all');
    for (const category of this.fittingCategories()) add(!this.startsFromAll, `@${category}`);
    for (const command of this.table.all) {
      const isAllowed = this.isAllowed[command.id];
      if (described.isAllowed[command.id] !== isAllowed) add(isAllowed, command.name);
      if (!isAllowed) for (const arg of this.firstArguments.get(command) ?? []) add(true, `${command.name}|${arg}`);
    }
    for (const name of this.deniedAbsent) add(false, name);
    return rules.join(' ');
  }

  /** The ACL files of Redis 8 name the categories and commands of the modules that it is shipped with. */
  private isOfAbsentModule(name: Bytes): boolean {
    const { compat } = this.table;
    if (hasSeparator(name)) return false;
    return MODULE_CATEGORIES.includes(name) ? compat.has('redis-8.0') : absentModuleOf(compat, name) !== undefined;
  }

  private commandsNamed(name: Bytes): readonly Command[] | undefined {
    if (name === '@all') return this.table.all;
    if (name[0] === '@') return commandsInCategory(this.table, name.slice(1));
    const command = this.table.withFullName(name);
    return command && [command];
  }

  private set(command: Command, isAllowed: boolean): void {
    this.isAllowed[command.id] = isAllowed;
    this.firstArguments.delete(command);
    for (const subcommand of command.subcommands?.values() ?? []) this.set(subcommand, isAllowed);
  }

  private allowFirstArgument(target: Bytes): void {
    const barAt = target.lastIndexOf('|');
    const command = this.table.withFullName(target.slice(0, barAt));
    const argument = target.slice(barAt + 1);
    if (command === undefined) throw new RuleError(UNKNOWN_NAME);
    if (command.parent !== undefined) throw new RuleError('Allowing first-arg of a subcommand is not supported');
    if (argument === '' || hasSeparator(argument)) throw new RuleError(BAD_SYNTAX);
    if (command.subcommands !== undefined) throw new RuleError(UNKNOWN_NAME);
    if (this.allows(command, argument)) return;
    this.firstArguments.set(command, [...(this.firstArguments.get(command) ?? []), argument]);
  }

  /** Greedily, the categories that explain more departures from the starting point than they add exceptions. */
  private fittingCategories(): string[] {
    const unexplained = new Set(this.table.all.filter(({ id }) => this.isAllowed[id] !== this.startsFromAll));
    if (unexplained.size === 0) return [];
    const categories = categoriesIn(this.table).map((name) => ({
      name,
      members: commandsInCategory(this.table, name)!,
    }));
    const chosen: string[] = [];
    for (;;) {
      const [best] = categories
        .map(({ name, members }) => {
          const fits = members.filter((command) => unexplained.has(command)).length;
          return { name, members, fits, misfits: members.length - fits };
        })
        .filter(({ fits, misfits }) => fits > misfits)
        .sort((first, second) => first.misfits - second.misfits || second.fits - first.fits);
      if (best === undefined) return chosen;
      chosen.push(best.name);
      for (const command of best.members) unexplained.delete(command);
    }
  }
}
