import calculateSlot from 'cluster-key-slot';
import { withPrefix } from './drivers/driver.js';
import { CrossSlotError } from './errors.js';
import type { Key } from './types.js';

function slotOf(key: Key): number {
  const opening = key.indexOf('{');
  if (opening < 0 || key.indexOf('}', opening) !== opening + 1) return calculateSlot(key);
  // After an empty tag Redis hashes the whole key, but the package looks on for another brace.
  // It hashes only the low 8 bits of each element, so a ninth bit hides the braces from it.
  return calculateSlot(Uint16Array.from(Buffer.from(key), (byte) => byte | 0x100) as unknown as Buffer);
}

/** The cluster slot that all the keys share. With no keys, any slot will do. */
export function commonSlot(prefix: Key | undefined, keys: readonly Key[]): number {
  const slots = keys.map((key) => slotOf(withPrefix(prefix, key)));
  const stray = slots.findIndex((slot) => slot !== slots[0]);
  if (stray < 0) return slots[0] ?? 0;
  throw new CrossSlotError(`"${keys[0]}" is in slot ${slots[0]} and "${keys[stray]}" is in slot ${slots[stray]}`);
}
