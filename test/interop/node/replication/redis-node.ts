import { onTestFinished } from 'vitest';
import { startRedis } from '../../../helpers/processes.js';
import { nodeOf } from '../../../node/replication/nodes.js';

/** Real Redis for the length of the test. It starts a full sync at once, and not after its usual five seconds. */
export async function redisNode(args = []) {
  const server = await startRedis(['--repl-diskless-sync-delay', '0', '--hz', '100', ...args]);
  onTestFinished(() => server.stop());
  return nodeOf(server);
}
