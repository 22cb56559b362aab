import { type Command, FLAG, type Trait } from '../engine/command.js';
import type { Engine } from '../engine/engine.js';
import { type Bytes, lowerAscii } from '../support/bytes.js';
import type { KeyName } from './search/recorder.js';

/** Clients try these on every server. This one does not have them, so they have no declaration. */
const REFUSED_GREETINGS = ['client|setinfo', 'client|maint_notifications'];

/** As in `get` or `script|load`, also for a command that the server does not have. */
export function commandNameOf(engine: Engine, args: readonly Bytes[]): string {
  const name = engine.commands.resolve(args)?.name ?? lowerAscii(args[0]);
  return name === 'client' && args.length > 1 ? `client|${lowerAscii(args[1])}` : name;
}

export const hasTrait = (command: Command | undefined, trait: Trait): boolean =>
  (command?.declaration.traits ?? command?.parent?.declaration.traits)?.includes(trait) ?? false;

/** A client may send it as it connects. */
export function isGreeting(engine: Engine, args: readonly Bytes[]): boolean {
  const command = engine.commands.resolve(args);
  return command ? hasTrait(command, 'greeting') : REFUSED_GREETINGS.includes(commandNameOf(engine, args));
}

/** It concerns its own connection alone, and clients send it unasked. */
export function isHousekeeping(engine: Engine, args: readonly Bytes[]): boolean {
  const command = engine.commands.resolve(args);
  return isGreeting(engine, args) && (command === undefined || hasTrait(command, 'own-connection'));
}

/** Clients remember which scripts they have sent, their database, their subscriptions, a cache. */
export function isRemembered(command: Command | undefined): boolean {
  if (command === undefined) return false;
  const subscribes = command.flags & FLAG.pubsub && command.flags & FLAG.subscribed;
  return Boolean(subscribes) || hasTrait(command, 'remembered') || command.categories.has('scripting');
}

/** Other callers on the same connection can tell that it ran. */
export function changesConnection(engine: Engine, args: readonly Bytes[]): boolean {
  const command = engine.commands.resolve(args);
  if (command === undefined) return false;
  const { categories, flags } = command;
  return categories.has('transaction') || categories.has('connection') || Boolean(flags & FLAG.pubsub);
}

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
