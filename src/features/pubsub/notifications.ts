import type { Engine } from '../../engine/engine.js';
import type { EventClass } from '../../engine/unit.js';
import { PUBSUB } from './pubsub.js';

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
};

/** Turns the events that `notify-keyspace-events` asks for into messages. */
export function followNotificationSetting(engine: Engine): void {
  const letters = engine.settings['notify-keyspace-events'];
  const isByKey = letters.includes('K');
  const isByEvent = letters.includes('E');
  engine.unit.onEvent = undefined;
  if (!(isByKey || isByEvent) || !/[^KE]/.test(letters)) return;
  const pubsub = PUBSUB.of(engine);
  engine.unit.onEvent = (dbIndex, key, eventClass, event) => {
    if (!pubsub.hasListeners || !letters.includes(LETTERS[eventClass])) return;
    if (isByKey) pubsub.publish(`__keyspace@${dbIndex}__:${key}`, event);
    if (isByEvent) pubsub.publish(`__keyevent@${dbIndex}__:${event}`, key);
  };
}
