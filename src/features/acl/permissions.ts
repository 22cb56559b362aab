// What a client's user may do, for commands that reach further than their arguments show. Nothing here is logged.

import type { Client } from '../../engine/client.js';
import type { Command } from '../../engine/command.js';
import type { Bytes } from '../../support/bytes.js';
import { ACCESS } from './access-control.js';
import { READ, type Selector } from './selector.js';

function anySelector(client: Client, allows: (selector: Selector) => boolean): boolean {
  if ((client.caller ?? client).isTrusted) return true;
  return ACCESS.peek(client.engine)?.restrictionsOf(client)?.selectors.some(allows) ?? true;
}

/** The whole request: its command, keys and channels. */
export const mayRun = (client: Client, command: Command, args: readonly Bytes[]): boolean =>
  anySelector(client, (selector) => selector.denialOf(command, args) === undefined);

/** The command itself, whatever its keys. */
export const mayUseCommand = (client: Client, command: Command): boolean =>
  anySelector(client, (selector) => selector.allowsCommand(command, undefined));

export const mayReadKey = (client: Client, key: Bytes): boolean =>
  anySelector(client, (selector) => selector.allowsKey(key, READ));

/** Whether the running command, with these arguments, may also read keys that it does not name. */
export const mayReadAllKeys = (client: Client, args: readonly Bytes[]): boolean =>
  anySelector(client, (selector) => selector.readsAllKeys && selector.denialOf(client.command!, args) === undefined);
