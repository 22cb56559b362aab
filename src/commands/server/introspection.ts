import type { Client } from '../../engine/client.js';
import { type Command, type CommandDeclaration, FLAG, type Handler } from '../../engine/command.js';
import type { CommandTable } from '../../engine/command-table.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import type { KeyUse } from '../../engine/key-specs.js';
import { commandsInCategory } from '../../features/acl/categories.js';
import { error, type Reply } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { matchesGlob } from '../../support/glob.js';
import { ArgumentCursor } from '../kit/arguments.js';
import { helpSubcommand } from '../kit/help.js';
import { docsByName } from './command-docs.js';
import { infoOf, statusSet } from './command-info.js';

const topLevel = ({ engine }: Client): Command[] => engine.commands.reachable;

/** Takes a name such as `get` or `config|get`, as `rename-command` has left it. */
function reachableAs({ engine }: Client, fullName: Bytes): Command | undefined {
  const parts = fullName.split('|');
  const command = engine.commands.resolve(parts);
  return parts.length === (command?.parent ? 2 : 1) ? command : undefined;
}

/** The commands that the arguments name, or all of them. */
const chosenCommands = (client: Client, args: Bytes[]): (Command | undefined)[] =>
  args.length > 2 ? args.slice(2).map((name) => reachableAs(client, name)) : topLevel(client);

const info: Handler = (client, args) =>
  chosenCommands(client, args).map((command) => (command ? infoOf(client.engine.compat, command) : null));

const docs: Handler = (client, args) =>
  docsByName(
    client.engine.compat,
    chosenCommands(client, args).filter((command) => command !== undefined),
  );

function filtered(table: CommandTable, kind: string, value: Bytes): readonly Command[] {
  if (kind === 'aclcat') return commandsInCategory(table, lowerAscii(value)) ?? [];
  if (kind === 'pattern') return table.all.filter(({ name }) => matchesGlob(value, name, true));
  if (kind === 'module') return [];
  throw SYNTAX_ERROR;
}

function list({ engine }: Client, args: Bytes[]): Reply {
  const cursor = new ArgumentCursor(args, 2);
  let commands: readonly Command[] = engine.commands.all;
  while (cursor.accept('filterby')) commands = filtered(engine.commands, cursor.keyword(), cursor.next());
  cursor.expectEnd();
  const reachable = new Set(engine.commands.reachable);
  return commands.filter((command) => reachable.has(command.parent ?? command)).map(({ name }) => name);
}

/** The keys of the request that follows COMMAND GETKEYS. */
function keysOfRequest({ engine }: Client, args: Bytes[]): { key: Bytes; flags: KeyUse['flags'] }[] {
  const request = args.slice(2);
  const command = engine.commands.resolve(request);
  if (command === undefined) throw error('Invalid command specified');
  const { findKeys, keys = [] } = command.declaration;
  if (findKeys === undefined && keys.every(({ flags }) => flags.includes('not_key'))) {
    throw error('The command has no key arguments');
  }
  if (!command.accepts(request.length)) throw error('Invalid number of arguments specified for command');
  const uses = command.findKeys(request);
  if (uses.length === 0 && (command.flags & FLAG.no_mandatory_keys) === 0) {
    throw error('Invalid arguments specified for command');
  }
  return uses.map(({ index, flags }) => ({ key: request[index], flags }));
}

const shared = { flags: 'loading stale undoable', categories: 'connection' };
const unordered = { ...shared, arity: -2, tips: 'nondeterministic_output_order' };
const ofRequest = { ...shared, arity: -4, revisions: [{ since: 'redis-7.2', arity: -3 }] } as const;

export const commandCommand: CommandDeclaration = {
  ...unordered,
  name: 'command',
  arity: -1,
  run: info,
  subcommands: [
    { ...shared, name: 'count', arity: 2, run: (client) => topLevel(client).length },
    { ...unordered, name: 'info', run: info },
    { ...unordered, name: 'docs', run: docs },
    { ...unordered, name: 'list', run: list },
    { ...ofRequest, name: 'getkeys', run: (client, args) => keysOfRequest(client, args).map(({ key }) => key) },
    {
      ...ofRequest,
      name: 'getkeysandflags',
      run: (client, args) => keysOfRequest(client, args).map(({ key, flags }) => [key, statusSet(flags)]),
    },
    helpSubcommand(
      'command',
      [
        ['COUNT', 'Counts the commands.'],
        ['INFO [<name> ...]', 'Gives the arity, flags and key positions of these commands, or of all.'],
        ['DOCS [<name> ...]', 'Gives the arguments and first release of these commands, or of all.'],
        ['LIST [FILTERBY (ACLCAT|PATTERN|MODULE) <value>]', 'Lists the names of commands and subcommands.'],
        ['GETKEYS <command> <arg> ...', 'Finds the keys in a request.'],
        ['GETKEYSANDFLAGS <command> <arg> ...', 'Finds the keys in a request, and how each is used.'],
      ],
      'connection',
    ),
  ],
};
