import { onTestFinished } from 'vitest';
import { startPeer, startRedis } from '../../../helpers/processes.js';
import { nodeOf } from '../../../node/replication/nodes.js';

/** A real server for the length of the test. It starts a full sync at once, and not after its usual five seconds. */
async function nodeFrom(start, args, options) {
  const server = await start(['--repl-diskless-sync-delay', '0', '--hz', '100', ...args], options);
  onTestFinished(() => server.stop());
  return nodeOf(server);
}

export const redisNode = (args = []) => nodeFrom(startRedis, args);

export const peerNode = (name, args = [], options = {}) =>
  nodeFrom((...rest) => startPeer(name, ...rest), args, options);
