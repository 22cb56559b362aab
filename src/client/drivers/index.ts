import type { Driver } from './driver.js';
import { ioredisDriver } from './ioredis.js';
import { nodeRedisDriver } from './node-redis.js';

/** No client tells its version, so an old one is known by a member that later ones lack, or the reverse. */
function unsupportedVersionOf(client: object): string | undefined {
  if ('scriptsSet' in client && 'duplicate' in client) {
    return 'createScanStream' in client ? undefined : 'ioredis 4 or older';
  }
  if ('commandsExecutor' in client) return 'node-redis 4';
  return 'connection_options' in client ? 'node-redis 3 or older' : undefined;
}

export function driverFor(client: object): Driver {
  const unsupported = unsupportedVersionOf(client);
  if (unsupported) {
    throw new TypeError(`atomis/client does not support ${unsupported}: it needs ioredis 5 or 6, or node-redis 5 or 6`);
  }
  const driver = ioredisDriver(client) ?? nodeRedisDriver(client);
  if (driver) return driver;
  throw new TypeError('Expected an ioredis Redis or Cluster, or the result of createClient or createCluster');
}
