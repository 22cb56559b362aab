import type { CommandDeclaration } from '../../engine/command.js';
import { aclCommand } from './acl.js';
import { clientCommand } from './clients.js';
import { clusterCommands } from './cluster.js';
import { handshakeCommands } from './handshake.js';
import { commandCommand } from './introspection.js';
import { pubsubCommands } from './pubsub.js';

export { attachAccess } from './attach.js';

export const accessCommands: readonly CommandDeclaration[] = [
  ...handshakeCommands,
  clientCommand,
  aclCommand,
  ...pubsubCommands,
  ...clusterCommands,
  commandCommand,
];
