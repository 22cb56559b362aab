// Version 10 has no place for the time at which a consumer last got an entry. So that a file need not be newer for
// that alone, the times go in an aux field before the stream's key, which other servers pass over.
import type { Consumer } from '../store/types/stream/group.js';
import { StreamValue } from '../store/types/stream/stream.js';
import type { Value } from '../store/value.js';
import type { Bytes } from '../support/bytes.js';
import { malformed, OPCODE } from './format.js';
import type { RdbWriter } from './writer.js';

export const ACTIVE_TIMES_FIELD = 'atomis-active-times';

const consumersOf = (value: Value): Consumer[] =>
  value instanceof StreamValue ? value.groups().flatMap((group) => group.consumers()) : [];

/** Where a format has no active time, a reader takes the time at which the consumer was last seen. */
export const hasOwnActiveTimes = (stream: StreamValue): boolean =>
  consumersOf(stream).some(({ seenAtMs, activeAtMs }) => activeAtMs !== seenAtMs);

export function writeActiveTimes(writer: RdbWriter, stream: StreamValue): void {
  if (!hasOwnActiveTimes(stream)) return;
  writer.byte(OPCODE.aux);
  writer.string(ACTIVE_TIMES_FIELD);
  writer.string(
    consumersOf(stream)
      .map(({ activeAtMs }) => activeAtMs)
      .join(' '),
  );
}

export function restoreActiveTimes(value: Value, field: Bytes): void {
  const consumers = consumersOf(value);
  const times = field.split(' ').map(Number);
  if (times.length !== consumers.length || !times.every(Number.isInteger)) {
    throw malformed("a stream's active times do not match its consumers");
  }
  for (const [at, consumer] of consumers.entries()) consumer.activeAtMs = times[at];
}
