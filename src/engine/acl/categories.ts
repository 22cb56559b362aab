import type { Command } from '../command.js';
import type { CommandTable } from '../command-table.js';

/** In the order that Redis lists them. */
export const CATEGORIES: readonly string[] = (
  'keyspace read write set sortedset list hash string bitmap hyperloglog geo stream ' +
  'pubsub admin fast slow blocking dangerous connection transaction scripting'
).split(' ');

export const commandsInCategory = (table: CommandTable, category: string): Command[] =>
  table.all.filter((command) => command.categories.has(category));

export function categoriesOf(command: Command): string[] {
  const { categories } = command;
  return CATEGORIES.filter((category) => categories.has(category));
}
