import type { Bytes } from '../../support/bytes.js';
import { slotOf } from '../../support/slots.js';
import { type Doctor, quote } from './doctor.js';

/** Notes the unit if its keys would not share a slot. */
export function checkSlots(doctor: Doctor, subject: string, unit: string, keys: readonly Bytes[]): void {
  if (keys.length < 2) return;
  const slot = slotOf(keys[0]);
  const stray = keys.find((key) => slotOf(key) !== slot);
  if (stray !== undefined) doctor.note('cross-slot', subject, `${unit} uses ${quote(keys[0])} and ${quote(stray)}`);
}
