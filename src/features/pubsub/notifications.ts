import type { EventClass, Unit } from '../../engine/unit.js';
import type { PubSub } from './pubsub.js';

const LETTERS: Readonly<Record<EventClass, string>> = {
  generic: 'g',
  string: '$',
  list: 'l',
  set: 's',
  hash: 'h',
  zset: 'z',
  stream: 't',
  expired: 'x',
  evicted: 'e',
  miss: 'm',
  new: 'n',
  overwritten: 'o',
  type_changed: 'c',
};

/** Turns the events that `notify-keyspace-events` asks for into messages. */
export function keyspaceNotifier(pubsub: PubSub, letters: string): Unit['onEvent'] {
  const isByKey = letters.includes('K');
  const isByEvent = letters.includes('E');
  if (!(isByKey || isByEvent) || !/[^KE]/.test(letters)) return undefined;
  return (dbIndex, key, eventClass, event) => {
    if (!pubsub.hasListeners || !letters.includes(LETTERS[eventClass])) return;
    if (isByKey) pubsub.publish(`__keyspace@${dbIndex}__:${key}`, event);
    if (isByEvent) pubsub.publish(`__keyevent@${dbIndex}__:${event}`, key);
  };
}
