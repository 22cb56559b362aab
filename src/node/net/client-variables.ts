import type { Settings } from '../../config/settings.js';
import { bytesToText } from '../../support/bytes.js';
import { type Place, urlOf } from './binding.js';

const LOOPBACK_OF_WILDCARD = new Map([
  ['0.0.0.0', '127.0.0.1'],
  ['::', '::1'],
]);

/** The environment variables by which programs commonly find their Redis. */
export function clientVariables(place: Place, { requirepass }: Settings): Record<string, string> {
  const host = LOOPBACK_OF_WILDCARD.get(place.host) ?? place.host;
  const login = requirepass === '' ? '' : `default:${encodeURIComponent(bytesToText(requirepass))}@`;
  return {
    REDIS_URL: urlOf({ ...place, host }).replace('//', `//${login}`),
    REDIS_HOST: host,
    REDIS_PORT: String(place.port),
  };
}
