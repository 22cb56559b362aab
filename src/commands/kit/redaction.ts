import type { Bytes } from '../../support/bytes.js';

export const REDACTED = '(redacted)';

/** A `redact` that hides every argument from this position on. */
export const redactFrom =
  (first: number) =>
  (args: readonly Bytes[]): Bytes[] =>
    args.map((arg, index) => (index < first ? arg : REDACTED));
