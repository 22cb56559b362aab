// What becomes of an entry's place in the groups' pending lists when the entry is removed.
import type { Client } from '../../engine/client.js';
import type { ConsumerGroup } from '../../store/types/stream/group.js';
import type { StreamId } from '../../store/types/stream/id.js';
import type { StreamValue } from '../../store/types/stream/stream.js';
import type { Bytes } from '../../support/bytes.js';
import { logAcknowledged } from './delivery.js';

/** The places stay, or go too, or keep the entry from being removed. */
export type ReferencePolicy = 'keepref' | 'delref' | 'acked';

export const isReferencePolicy = (keyword: string): keyword is ReferencePolicy =>
  keyword === 'keepref' || keyword === 'delref' || keyword === 'acked';

/** Applies a policy to the entries that one command removes, and logs what it did with XACK, which any server has. */
export class References {
  droppedCount = 0;
  /** The policy has kept an entry. */
  hasSpared = false;
  private readonly groups: readonly ConsumerGroup[];
  private readonly dropped = new Map<ConsumerGroup, StreamId[]>();

  constructor(
    private readonly stream: StreamValue,
    private readonly policy: ReferencePolicy,
  ) {
    this.groups = policy === 'keepref' ? [] : stream.groups();
  }

  /** Gives false if the entry must stay. */
  letGo(id: StreamId): boolean {
    if (this.policy === 'acked') {
      const isNeeded = this.groups.some(
        ({ lastDeliveredId, pending }) => lastDeliveredId.isBefore(id) || pending.get(id) !== undefined,
      );
      this.hasSpared ||= isNeeded;
      return !isNeeded;
    }
    for (const group of this.groups) this.drop(group, id);
    return true;
  }

  /** Gives false if the entry was not pending in the group. */
  drop(group: ConsumerGroup, id: StreamId): boolean {
    if (!group.deletePending(id)) return false;
    if (!this.dropped.has(group)) this.dropped.set(group, []);
    this.dropped.get(group)!.push(id);
    this.droppedCount++;
    return true;
  }

  log(client: Client, key: Bytes): void {
    for (const [group, ids] of this.dropped) logAcknowledged(client, { key, stream: this.stream, group }, ids);
  }
}
