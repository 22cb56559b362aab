import { slotOf } from '../support/slots.js';
import { withPrefix } from './drivers/driver.js';
import { CrossSlotError } from './errors.js';
import type { Key } from './types.js';

/** The cluster slot that all the keys share. With no keys, any slot will do. */
export function commonSlot(prefix: Key | undefined, keys: readonly Key[]): number {
  const slots = keys.map((key) => slotOf(Buffer.from(withPrefix(prefix, key)).toString('latin1')));
  const stray = slots.findIndex((slot) => slot !== slots[0]);
  if (stray < 0) return slots[0] ?? 0;
  throw new CrossSlotError(`"${keys[0]}" is in slot ${slots[0]} and "${keys[stray]}" is in slot ${slots[stray]}`);
}
