import { bytesToHex } from '@noble/hashes/utils.js';
import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { excerpt, wrongArity } from '../../engine/errors.js';
import type { AclFile } from '../../engine/ports.js';
import { categoriesIn, commandsInCategory } from '../../features/acl/categories.js';
import { hasSeparator } from '../../features/acl/rule-error.js';
import type { Selector } from '../../features/acl/selector.js';
import { DEFAULT_USER, groupRules, User } from '../../features/acl/user.js';
import { loadAclFile } from '../../features/acl/user-sources.js';
import { double, error, fieldMap, map, OK, type Reply, set } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { integerArg, isKeyword } from '../kit/arguments.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';
import { redactFrom } from '../kit/redaction.js';
import { ON_ALL_NODES } from '../kit/tips.js';

const OPEN_FLAGS = 'noscript loading stale';
const ADMIN_FLAGS = `admin ${OPEN_FLAGS}`;
const HIDES_NAMES = [{ since: 'redis-7.2', redact: redactFrom(2) }] as const;
const DEFAULT_PASSWORD_BITS = 256;
const MAX_PASSWORD_BITS = 4096;
const DEFAULT_LOG_COUNT = 10;

function setUser(client: Client, args: Bytes[]): Reply {
  const name = args[2];
  if (hasSeparator(name)) return error("Usernames can't contain spaces or null characters");
  const { rules, unclosed } = groupRules(args.slice(3));
  if (unclosed !== undefined) return error(`Unmatched parenthesis in acl selector starting at '${unclosed}'.`);
  const { access } = partsOf(client);
  const user = access.named(name)?.copy() ?? new User(client.engine, name);
  const fault = user.applyAll(rules);
  if (fault)
    return error(`Error in ACL SETUSER modifier '${excerpt(fault.rule, fault.rule.length)}': ${fault.message}`);
  access.put(user);
  return OK;
}

const selectorFields = (selector: Selector): Reply[] =>
  Object.entries({
    commands: selector.commands.describe(),
    keys: selector.describeKeys(),
    channels: selector.describeChannels(),
    ...(selector.commands.table.compat.has('valkey-9') && { databases: 'alldbs' }),
  }).flat();

function getUser(client: Client, args: Bytes[]): Reply {
  const user = partsOf(client).access.named(args[2]);
  if (user === undefined) return null;
  const [root, ...others] = user.selectors.map(selectorFields);
  return map(['flags', set(user.flags), 'passwords', [...user.passwordHashes], ...root, 'selectors', others.map(map)]);
}

function deleteUsers(client: Client, args: Bytes[]): Reply {
  const names = args.slice(2);
  if (names.includes(DEFAULT_USER)) return error("The 'default' user cannot be removed");
  return names.filter((name) => partsOf(client).access.delete(name)).length;
}

function listCategory({ engine }: Client, args: Bytes[]): Reply {
  if (args.length > 3) return subcommandSyntaxError(args);
  if (args.length === 2) return [...categoriesIn(engine.commands)];
  const commands = commandsInCategory(engine.commands, lowerAscii(args[2]));
  return commands?.map(({ name }) => name) ?? error(`Unknown category '${excerpt(args[2])}'`);
}

function showLog(client: Client, args: Bytes[]): Reply {
  if (args.length > 3) return subcommandSyntaxError(args);
  const { log } = partsOf(client).access;
  if (args.length === 3 && isKeyword(args[2], 'reset')) {
    log.entries = [];
    return OK;
  }
  const limit = args.length === 3 ? Math.max(0, integerArg(args[2])) : DEFAULT_LOG_COUNT;
  return log.entries
    .slice(0, limit)
    .map(({ id, firstAtMs, count, reason, context, object, userName, atMs, clientInfo }) => {
      const age = double((client.nowMs - atMs) / 1000);
      return fieldMap({
        count,
        reason,
        context,
        object,
        username: userName,
        'age-seconds': age,
        'client-info': clientInfo,
        ...(client.engine.compat.laterAcl && {
          'entry-id': id,
          'timestamp-created': Math.floor(firstAtMs),
          'timestamp-last-updated': Math.floor(atMs),
        }),
      });
    });
}

function dryRun(client: Client, args: Bytes[]): Reply {
  const user = partsOf(client).access.named(args[2]);
  if (user === undefined) return error(`User '${args[2]}' not found`);
  const request = args.slice(3);
  const command = client.engine.commands.resolve(request);
  if (command === undefined) return error(`Command '${request[0]}' not found`);
  if (!command.accepts(request.length)) return wrongArity(command.name);
  const denial = user.denialOf(command, request);
  if (denial === undefined) return OK;
  const { reason, index } = denial;
  const action = reason === 'command' ? `run the '${command.name}'` : `access the '${request[index]}'`;
  return `${client.engine.compat.laterAcl ? `User ${user.name}` : 'This user'} has no permissions to ${action} ${reason}`;
}

function generatePassword(_client: Client, args: Bytes[]): Reply {
  if (args.length > 3) return subcommandSyntaxError(args);
  const bits = args.length === 3 ? integerArg(args[2]) : DEFAULT_PASSWORD_BITS;
  if (bits <= 0 || bits > MAX_PASSWORD_BITS) {
    return error(
      'ACL GENPASS argument must be the number of bits for the output password, ' +
        `a positive number up to ${MAX_PASSWORD_BITS}`,
    );
  }
  // The platform's randomness may be seeded, and so cannot make a secret.
  return bytesToHex(crypto.getRandomValues(new Uint8Array(Math.ceil(bits / 8)))).slice(0, Math.ceil(bits / 4));
}

function aclFileOf({ engine }: Client): AclFile {
  const file = engine.ports.aclFile;
  if (file !== undefined) return file;
  const redis = engine.compat.product === 'redis' ? 'Redis ' : '';
  throw error(
    `This ${redis}instance is not configured to use an ACL file. You may want to specify users via the ACL SETUSER ` +
      `command and then issue a CONFIG REWRITE (assuming you have a ${redis}configuration file set) in order to store ` +
      `users in the ${redis}configuration.`,
  );
}

function load(client: Client): Reply {
  const fault = loadAclFile(client.engine, partsOf(client).access, aclFileOf(client));
  return fault === undefined ? OK : error(fault);
}

function save(client: Client): Reply {
  const file = aclFileOf(client);
  try {
    file.replace(`${partsOf(client).access.describeAll().join('\n')}\n`);
    return OK;
  } catch (thrown) {
    client.engine.log(
      'warning',
      `ACL SAVE could not write ${client.engine.settings.aclfile}: ${(thrown as Error).message}`,
    );
    return error('There was an error trying to save the ACLs. Please check the server logs for more information');
  }
}

export const aclCommand: CommandDeclaration = {
  name: 'acl',
  arity: -2,
  subcommands: [
    { name: 'setuser', arity: -3, revisions: ON_ALL_NODES, flags: ADMIN_FLAGS, redact: redactFrom(2), run: setUser },
    { name: 'getuser', arity: 3, revisions: HIDES_NAMES, flags: `${ADMIN_FLAGS} undoable`, run: getUser },
    { name: 'deluser', arity: -3, revisions: [...ON_ALL_NODES, ...HIDES_NAMES], flags: ADMIN_FLAGS, run: deleteUsers },
    { name: 'list', arity: 2, flags: `${ADMIN_FLAGS} undoable`, run: (client) => partsOf(client).access.describeAll() },
    {
      name: 'users',
      arity: 2,
      flags: `${ADMIN_FLAGS} undoable`,
      run: (client) => partsOf(client).access.all.map(({ name }) => name),
    },
    { name: 'whoami', arity: 2, flags: `${OPEN_FLAGS} undoable`, run: (client) => client.userName },
    { name: 'cat', arity: -2, flags: `${OPEN_FLAGS} undoable`, run: listCategory },
    { name: 'log', arity: -2, flags: ADMIN_FLAGS, run: showLog },
    { name: 'dryrun', arity: -4, flags: `${ADMIN_FLAGS} undoable`, redact: redactFrom(4), run: dryRun },
    { name: 'genpass', arity: -2, flags: `${OPEN_FLAGS} undoable`, run: generatePassword },
    { name: 'load', arity: 2, flags: ADMIN_FLAGS, run: load },
    { name: 'save', arity: 2, revisions: ON_ALL_NODES, flags: ADMIN_FLAGS, run: save },
    helpSubcommand('acl', [
      ['SETUSER <username> [<rule> ...]', 'Applies rules to a user, which is created if need be.'],
      ['GETUSER <username>', 'Describes one user.'],
      ['DELUSER <username> [<username> ...]', 'Removes users and closes their connections.'],
      ['LIST', 'Gives the rules of every user, as an ACL file has them.'],
      ['USERS', 'Gives the name of every user.'],
      ['WHOAMI', 'Gives the user of this connection.'],
      ['CAT [<category>]', 'Lists the categories, or the commands in one.'],
      ['LOG [<count> | RESET]', 'Shows or clears the latest denials.'],
      ['DRYRUN <username> <command> [<arg> ...]', 'Tells whether the user would be allowed a request.'],
      ['GENPASS [<bits>]', 'Makes a random password, of 256 bits unless told otherwise.'],
      ['LOAD', 'Replaces all users with those in the ACL file.'],
      ['SAVE', 'Writes all users to the ACL file.'],
    ]),
  ],
};
