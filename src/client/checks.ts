import type { Key } from './types.js';

export function checkWholeNumber(name: string, value: number, least: number): number {
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw new RangeError(`${name} must be a whole number of at least ${least}, not ${String(value)}`);
}

export const isKey = (value: unknown): value is Key => typeof value === 'string' || Buffer.isBuffer(value);

/** Gives a copy, since the caller may change its array while the call waits. */
export function checkKeys(keys: Key | readonly Key[]): Key[] {
  const list: unknown[] = Array.isArray(keys) ? Array.from(keys) : [keys];
  if (list.every(isKey)) return list;
  throw new TypeError('Keys must be strings or Buffers');
}

/** Each of these would drop the watch, or change the connection for whoever borrows it next. */
const RESERVED_COMMANDS = new Set([
  ...['multi', 'exec', 'discard', 'unwatch', 'reset', 'select', 'auth', 'hello'],
  ...['subscribe', 'psubscribe', 'ssubscribe', 'monitor'],
]);

function reservedCommandError(command: string): TypeError {
  return new TypeError(
    `${command.toUpperCase()} cannot be used inside transact, which owns the connection's state: ` +
      'queue writes on the multi that the callback is given, and return to commit them',
  );
}

export function checkCommandAllowed(command: string): void {
  if (RESERVED_COMMANDS.has(command.toLowerCase())) throw reservedCommandError(command);
}

export function refuseExec(): never {
  throw reservedCommandError('exec');
}

export function refuseLateCommand(): never {
  throw new Error(
    'This multi was lent to a transact callback, and that run has ended: await all that queues commands before returning',
  );
}
