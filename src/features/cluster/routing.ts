import type { Client } from '../../engine/client.js';
import { type Command, FLAG } from '../../engine/command.js';
import { ErrorReply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import type { ClusterNode } from './topology.js';

export const TRY_AGAIN: ErrorReply = new ErrorReply('TRYAGAIN Multiple keys request during rehashing of slot');

/** What a request, or a whole transaction, asks of one slot. */
export interface SlotUse {
  readonly slot: number;
  readonly keys: readonly Bytes[];
  readonly command: Command;
  readonly writes: boolean;
  readonly hasChannels: boolean;
}

export function redirect(code: 'MOVED' | 'ASK', client: Client, slot: number, to: ClusterNode): ErrorReply {
  const { endpoint, port } = to.addressFor(client);
  return new ErrorReply(`${code} ${slot} ${endpoint ?? ''}:${port}`);
}

function missingCount({ engine }: ClusterNode, { keys, hasChannels }: SlotUse): number {
  const [db] = engine.store.databases;
  if (hasChannels) return 0;
  // Between units, the unit's time is that of the last one.
  const nowMs = engine.unit.isSuspended ? engine.unit.nowMs : engine.clock.nowMs();
  return keys.filter((key) => !db.holdsAt(key, nowMs)).length;
}

/** Where the client is sent, unless this node serves it. */
export function redirection(node: ClusterNode, client: Client, use: SlotUse): ErrorReply | undefined {
  const { slot, keys, command } = use;
  const owner = node.topology.owners[slot];
  if (owner === node) {
    const target = node.migrating.get(slot);
    const missing = target === undefined || command.name === 'migrate' ? 0 : missingCount(node, use);
    if (missing === 0) return undefined;
    return missing < keys.length ? TRY_AGAIN : redirect('ASK', client, slot, target!);
  }
  if (node.importing.has(slot)) {
    if (command.name === 'migrate') return undefined;
    if (command.flags & FLAG.asking || node.asking.holdsFor(client)) {
      return keys.some((key) => key !== keys[0]) && missingCount(node, use) > 0 ? TRY_AGAIN : undefined;
    }
  }
  const readsReplica = node.primary === owner && !use.writes && (client.isReadOnly || use.hasChannels);
  return readsReplica ? undefined : redirect('MOVED', client, slot, owner);
}
