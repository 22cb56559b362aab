import type { Engine } from '../engine/engine.js';
import { type Bytes, lowerAscii } from '../support/bytes.js';
import type { KeyName } from './search/recorder.js';

const HOUSEKEEPING = /^(hello|auth|select|quit|client\|(setname|setinfo|info|maint_notifications))$/;
const ONLY_IN_GREETINGS = /^(info|readonly|client\|(tracking|id|no-evict))$/;

/** As in `get` or `script|load`, also for a command that the server does not have. */
export function commandNameOf(engine: Engine, args: readonly Bytes[]): string {
  const name = engine.commands.resolve(args)?.name ?? lowerAscii(args[0]);
  return name === 'client' && args.length > 1 ? `client|${lowerAscii(args[1])}` : name;
}

/** It concerns its own connection alone, and clients send it unasked. */
export const isHousekeeping = (name: string): boolean => HOUSEKEEPING.test(name);

/** A client may send it as it connects. */
export const isGreeting = (name: string): boolean => HOUSEKEEPING.test(name) || ONLY_IN_GREETINGS.test(name);

/** The keys that a request names. */
export function keysOf(engine: Engine, args: readonly Bytes[]): Bytes[] {
  const command = engine.commands.resolve(args);
  return command?.accepts(args.length) ? command.findKeys(args).map(({ index }) => args[index]) : [];
}

/** Has a key expire now, as a unit of its own. Gives false if there is no such key. */
export function expireNow(engine: Engine, { dbIndex, key }: KeyName): boolean {
  const db = engine.store.databases[dbIndex];
  return engine.dispatcher.runUnit(() => {
    if (db.peek(key) === undefined) return false;
    db.setExpiry(key, -1);
    db.peek(key);
    return true;
  });
}
