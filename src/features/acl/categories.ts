import type { Command } from '../../engine/command.js';
import type { CommandTable } from '../../engine/command-table.js';

/** In the order that Redis lists them. */
const CATEGORIES: readonly string[] = (
  'keyspace read write set sortedset list hash string array bitmap hyperloglog geo stream ' +
  'pubsub admin fast slow blocking dangerous connection transaction scripting'
).split(' ');

export const categoriesIn = ({ compat }: CommandTable): readonly string[] =>
  compat.has('redis-8.8') ? CATEGORIES : CATEGORIES.filter((name) => name !== 'array');

/** Tables never change, and describing one user asks about every category. */
const membersByTable = new WeakMap<CommandTable, Map<string, Command[]>>();

/** Gives undefined if there is no such category. */
export function commandsInCategory(table: CommandTable, category: string): readonly Command[] | undefined {
  let members = membersByTable.get(table);
  if (members === undefined) {
    members = new Map(categoriesIn(table).map((name) => [name, []]));
    for (const command of table.all) for (const name of command.categories) members.get(name)?.push(command);
    membersByTable.set(table, members);
  }
  return members.get(category);
}

export function categoriesOf(command: Command): string[] {
  const { categories } = command;
  return CATEGORIES.filter((category) => categories.has(category));
}
