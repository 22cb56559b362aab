import timers from 'node:timers';

/** Jest, Vitest and Sinon all fake with @sinonjs/fake-timers, whose `clock` keeps what each fake has replaced. */
export function unfaked<Value extends object>(value: Value, name: string): Value {
  return (value as { clock?: Record<string, Value> }).clock?.[`_${name}`] ?? value;
}

export const isFake = (value: object | undefined): boolean => value !== undefined && 'clock' in value;

// Fake timers must not stop the server under test. Those that are installed later do not reach these copies.
export const setTimeout = unfaked(timers.setTimeout, 'setTimeout');
export const clearTimeout = unfaked(timers.clearTimeout, 'clearTimeout');
export const setImmediate = unfaked(timers.setImmediate, 'setImmediate');
