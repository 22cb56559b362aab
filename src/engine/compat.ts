import { isValkey, RELEASES, type Release, releaseHas, type Since } from '../config/releases.js';
import { formatG } from '../support/float-text.js';
import { formatShort } from '../support/short-float.js';
import { CHANGES, type Change } from './changes.js';

/** Valkey reports this as `redis_version` for ever, since clients choose their commands by it. */
const VALKEY_AS_REDIS = '7.2.4';

/** The server that an instance answers as. Instances share it. */
export interface Compat extends Readonly<Record<Change, boolean>> {
  readonly release: Release;
  readonly product: 'redis' | 'valkey';
  /** The product's own, as HELLO gives it. */
  readonly version: string;
  /** As INFO and scripts give it. */
  readonly redisVersion: string;
  /** The text of a score, or of any other double in a reply. */
  readonly formatDouble: (value: number) => string;
  /** Too slow for the path of a request, which reads a change by its name. */
  has(since: Since): boolean;
}

const known = new Map<Release, Compat>();

function describe(release: Release): Compat {
  const has = (since: Since): boolean => releaseHas(release, since);
  const changes = Object.fromEntries(Object.entries(CHANGES).map(([name, since]) => [name, has(since)]));
  return {
    ...(changes as Record<Change, boolean>),
    release,
    product: isValkey(release) ? 'valkey' : 'redis',
    version: RELEASES[release],
    redisVersion: isValkey(release) ? VALKEY_AS_REDIS : RELEASES[release],
    formatDouble: changes.shortDoubles ? formatShort : (value) => formatG(value, 17),
    has,
  };
}

export function compatOf(release: Release): Compat {
  if (!known.has(release)) known.set(release, describe(release));
  return known.get(release)!;
}
