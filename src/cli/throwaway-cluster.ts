import type { Settings } from '../config/settings.js';
import { type ClusterSize, checkNodeSettings, closeNodes, formCluster, nodeCountOf } from '../node/instance/cluster.js';
import { UsageError } from './subcommand.js';
import { openThrowawayServer, type ThrowawayServer } from './throwaway-server.js';

/** The nodes of a test cluster. Only the first takes the `port` of the settings. */
export async function openThrowawayCluster(settings: Settings, size: ClusterSize): Promise<ThrowawayServer[]> {
  let count: number;
  try {
    count = nodeCountOf(size);
    checkNodeSettings(settings);
  } catch (thrown) {
    throw new UsageError(`${(thrown as Error).message}.`);
  }
  const servers: ThrowawayServer[] = [];
  try {
    for (let port = settings.port; servers.length < count; port = 0) {
      servers.push(await openThrowawayServer({ ...settings, port, 'cluster-enabled': true }));
    }
    const members = servers.map(({ instance: { engine }, variables }) => ({
      engine,
      address: { host: variables.REDIS_HOST, port: Number(variables.REDIS_PORT) },
    }));
    await formCluster(members, size.primaries);
  } catch (thrown) {
    await closeNodes(servers.map(({ instance }) => instance.engine));
    throw thrown;
  }
  return servers;
}
