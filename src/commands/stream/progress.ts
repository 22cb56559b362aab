// How far a group has read. Servers estimate it differently where entries were trimmed or deleted.
import type { Compat } from '../../engine/compat.js';
import { type ConsumerGroup, UNKNOWN_COUNT } from '../../store/types/stream/group.js';
import { countUp, minus, type StreamId, type WideInteger } from '../../store/types/stream/id.js';
import type { StreamValue } from '../../store/types/stream/stream.js';
import type { GroupAt } from './shared.js';

/** Whether XDEL may have left a gap at this id or after it. */
function hasGapsFrom(compat: Compat, stream: StreamValue, id: StreamId): boolean {
  const { maxDeletedId } = stream;
  if (stream.size === 0 || maxDeletedId.isZero || maxDeletedId.isBefore(id)) return false;
  return compat.readCountAllowsForGaps || !maxDeletedId.isBefore(stream.firstId);
}

/** How many entries were ever added up to this id. That is known only at the two ends of the stream. */
function countUpTo(compat: Compat, stream: StreamValue, id: StreamId): WideInteger {
  const { entriesAdded, lastId, firstId, maxDeletedId } = stream;
  if (entriesAdded === 0) return 0;
  if (lastId.isBefore(id)) return UNKNOWN_COUNT;
  if (stream.size === 0) return entriesAdded;
  if (compat.readCountAllowsForGaps && !id.isZero && id.isBefore(maxDeletedId)) return UNKNOWN_COUNT;
  if (id.equals(lastId)) return entriesAdded;
  if (firstId.isBefore(id) || hasGapsFrom(compat, stream, firstId)) return UNKNOWN_COUNT;
  return minus(entriesAdded, id.equals(firstId) ? stream.size - 1 : stream.size);
}

/** The entries that the group has yet to read, or null if that cannot be known. */
export function lagOf(compat: Compat, stream: StreamValue, group: ConsumerGroup): WideInteger | null {
  const { entriesRead, lastDeliveredId } = group;
  const { entriesAdded, firstId, maxDeletedId, size } = stream;
  if (entriesAdded === 0) return 0;
  const hasAllAhead = size === 0 || (lastDeliveredId.isBefore(firstId) && maxDeletedId.isBefore(firstId));
  if (compat.lagAllowsForTrimming && hasAllAhead) return size;
  const isExact = entriesRead !== UNKNOWN_COUNT && !hasGapsFrom(compat, stream, lastDeliveredId);
  const read = isExact ? entriesRead : countUpTo(compat, stream, lastDeliveredId);
  return read === UNKNOWN_COUNT ? null : minus(entriesAdded, read);
}

/** Moves the group on to `id`, the next entry that it had not read. */
export function advanceGroup(compat: Compat, { stream, group }: GroupAt, id: StreamId): void {
  const { entriesRead, lastDeliveredId } = group;
  const mayHaveMissed = compat.readCountAllowsForGaps
    ? stream.startsAfter(lastDeliveredId) || hasGapsFrom(compat, stream, lastDeliveredId)
    : hasGapsFrom(compat, stream, id);
  if (entriesRead !== UNKNOWN_COUNT && !mayHaveMissed) group.setPosition(id, countUp(entriesRead));
  else group.setPosition(id, stream.entriesAdded === 0 ? entriesRead : countUpTo(compat, stream, id));
}
