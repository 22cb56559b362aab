/** The servers that Atomis can answer as, oldest first in each product, with the version that each reports. */
export const RELEASES = {
  'redis-7.0': '7.0.15',
  'redis-7.2': '7.2.11',
  'redis-7.4': '7.4.7',
  'redis-8.0': '8.0.2',
  'redis-8.2': '8.2.2',
  'redis-8.4': '8.4.0',
  'redis-8.6': '8.6.2',
  'redis-8.8': '8.8.0',
  'valkey-8': '8.1.1',
  'valkey-9': '9.1.2',
} as const;

export type Release = keyof typeof RELEASES;
type RedisRelease = Extract<Release, `redis-${string}`>;
type ValkeyRelease = Exclude<Release, RedisRelease>;

export const RELEASE_NAMES = Object.keys(RELEASES) as readonly Release[];
export const DEFAULT_RELEASE: Release = 'redis-8.8';

/**
 * The first release of each product that has something. A product that is not named lacks it, except that Valkey
 * inherits all of Redis 7.2, from which it forked.
 */
export type Since = Release | `${RedisRelease} ${ValkeyRelease}`;

export const isValkey = (release: Release): boolean => release.startsWith('valkey');

export function releaseHas(release: Release, since: Since): boolean {
  const firsts = since.split(' ') as Release[];
  const own = firsts.find((first) => isValkey(first) === isValkey(release));
  if (own !== undefined) return RELEASE_NAMES.indexOf(release) >= RELEASE_NAMES.indexOf(own);
  return isValkey(release) && releaseHas('redis-7.2', since);
}
