import type { CommandDeclaration } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { clientCommand } from './clients.js';
import { handshakeCommands } from './handshake.js';
import { pubsubCommands } from './pubsub.js';

export const accessCommands: readonly CommandDeclaration[] = [...handshakeCommands, clientCommand, ...pubsubCommands];

/** Makes an engine follow its settings for passwords, users, notifications and cluster rules. */
export function attachAccess(engine: Engine): void {
  engine.clientOpened.listen((client) => {
    client.isAuthenticated = !engine.requiresAuth;
  });
}
