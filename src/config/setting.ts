import type { Kind } from './kinds.js';
import type { Since } from './releases.js';

interface Traits<Value> {
  /** The servers that know it, if Redis 7.0 does not, and those that have dropped it. A config file may set any. */
  readonly since?: Since;
  readonly until?: Since;
  /** What later servers declare otherwise, oldest first. */
  readonly revisions?: readonly ({ readonly since: Since } & Partial<Setting<Value>>)[];
  readonly alias?: string;
  /** Set at start-up only. */
  readonly isImmutable?: boolean;
  /** CONFIG SET needs `enable-protected-configs`. */
  readonly isProtected?: boolean;
  /** CONFIG GET shows it only to one who asks for it by name. */
  readonly isHidden?: boolean;
  readonly isSecret?: boolean;
  /** It tunes something that does not exist here. A value is remembered, and changes nothing. */
  readonly isIgnored?: boolean;
  /** Why any value but the default is refused: ignoring it would break a promise that somebody relies on. */
  readonly refusal?: string;
}

export interface Setting<Value = unknown> extends Traits<Value> {
  readonly kind: Kind<Value>;
  readonly initial: Value;
}

export const setting = <Value>(
  kind: Kind<Value>,
  initial: NoInfer<Value>,
  traits?: Traits<NoInfer<Value>>,
): Setting<Value> => ({
  kind,
  initial,
  ...traits,
});

export const ignored = <Value>(
  kind: Kind<Value>,
  initial: NoInfer<Value>,
  traits?: Traits<NoInfer<Value>>,
): Setting<Value> => setting(kind, initial, { isIgnored: true, ...traits });

export const IMMUTABLE = { isImmutable: true };
export const PROTECTED = { isProtected: true };
export const HIDDEN = { isHidden: true };
export const SECRET = { isSecret: true };
