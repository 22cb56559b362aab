import type { Value } from '../../store/value.js';
import { parseInt64 } from '../../support/integers.js';

const LONGEST_EMBEDDED_STRING = 44;

/** What Redis, by default, would call the encoding of this content. */
export function encodingOf(value: Value): string {
  if (typeof value === 'object') return value.encoding;
  if (typeof value === 'number' || parseInt64(value) !== undefined) return 'int';
  return value.length <= LONGEST_EMBEDDED_STRING ? 'embstr' : 'raw';
}
