import type { CommandDeclaration } from '../../engine/command.js';
import { error, NO_REPLY, OK } from '../../protocol/reply.js';
import { partsOf } from '../kit/parts.js';

export const monitorCommand: CommandDeclaration = {
  name: 'monitor',
  arity: 1,
  flags: 'admin noscript loading stale',
  traits: ['remembered'],
  run(client) {
    if (!client.canBlock) return error("MONITOR isn't allowed for DENY BLOCKING client");
    if (client.isMonitor || client.kind === 'replica') return NO_REPLY;
    partsOf(client).monitors.set(client, true);
    return OK;
  },
};
