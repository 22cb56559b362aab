// Users that are written down: the `user` lines of the config file, and the ACL file.

import type { Engine } from '../../engine/engine.js';
import type { AclFile } from '../../engine/ports.js';
import { type Bytes, bytesFromText, bytesToText, lowerAscii } from '../../support/bytes.js';
import type { AccessControl } from './access-control.js';
import { hasSeparator, UNKNOWN_NAME } from './rule-error.js';
import { groupRules, User } from './user.js';

const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;

/** Redis allows a user with an empty name. It is written as two spaces before the `on` or `off`. */
function wordsOf(line: Bytes): Bytes[] {
  const words: Bytes[] = line.match(/[^ \t\r]+/g) ?? [];
  return /^user {2}(on|off) /.test(line) ? words.toSpliced(1, 0, '') : words;
}

/** Gives the user, or what is wrong with its rules. Only a rule that names a command is ever quoted. */
function defineUser(engine: Engine, name: Bytes, words: readonly Bytes[]): User | Bytes {
  if (hasSeparator(name)) return 'Spaces not allowed in ACL usernames';
  const { rules, unclosed } = groupRules(words);
  if (unclosed !== undefined) return 'Unmatched parenthesis in selector definition';
  const user = new User(engine, name);
  const fault = user.applyAll(rules);
  if (fault === undefined) return user;
  const isQuoted = fault.message === UNKNOWN_NAME && !fault.rule.startsWith('(');
  return isQuoted ? `Error in applying operation '${fault.rule}': ${fault.message}` : fault.message;
}

/** Throws an Error, which stops the start, if a line is wrong. */
export function configuredUsers(engine: Engine): User[] {
  if (engine.settings.aclfile !== '') {
    throw new Error("Users are defined both by 'user' lines and by 'aclfile'. Keep only one of the two.");
  }
  const users = new Map<Bytes, User>();
  for (const [name, ...words] of engine.settings.users) {
    const user = users.has(name)
      ? 'Duplicate user found. A user can only be defined once in config files'
      : defineUser(engine, name, words);
    if (typeof user === 'string') throw new Error(bytesToText(`Error in user declaration '${name}': ${user}`));
    users.set(name, user);
  }
  return [...users.values()];
}

/** Replaces every user. Gives what is wrong with the file instead, and has then changed nothing. */
export function loadAclFile(engine: Engine, access: AccessControl, file: AclFile): Bytes | undefined {
  const path = bytesFromText(engine.settings.aclfile);
  let content: Bytes;
  try {
    content = file.read();
  } catch (thrown) {
    return `Error loading ACLs, opening file '${path}': ${bytesFromText((thrown as Error).message)}`;
  }
  const users = new Map<Bytes, User>();
  let faults = '';
  for (const [index, line] of content.replace(BYTE_ORDER_MARK, '').split('\n').entries()) {
    const [keyword, name, ...words] = wordsOf(line);
    if (keyword === undefined || keyword.startsWith('#')) continue;
    const place = `${path}:${index + 1}`;
    if (lowerAscii(keyword) !== 'user' || name === undefined) {
      faults += `${place} should start with user keyword followed by the username. `;
    } else if (users.has(name)) faults += `WARNING: Duplicate user '${name}' found on line ${index + 1}. `;
    else {
      const user = defineUser(engine, name, words);
      if (typeof user === 'string') faults += `${place}: ${user}. `;
      else users.set(name, user);
    }
  }
  if (faults !== '') {
    return `${faults}WARNING: ACL errors detected, no change to the previously active ACL rules was performed`;
  }
  access.replaceAll([...users.values()]);
  return undefined;
}
