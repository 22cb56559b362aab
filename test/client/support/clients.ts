import { once } from 'node:events';
import * as ioredis6 from 'ioredis';
import * as ioredis5 from 'ioredis5';
import * as redis6 from 'redis';
import * as redis5 from 'redis5';

const host = '127.0.0.1';
const ignore = () => {};

/** `ports` maps each server's port to the port that the client should use for it. */
const addressMap = (ports) => Object.fromEntries([...ports].map(([from, port]) => [`${host}:${from}`, { host, port }]));

export const ioredisKind = (name, { default: Redis, Cluster }) => ({
  name,
  Redis,
  hasKeyPrefix: true,
  isIoredis: true,
  async connect(ports, options = {}) {
    const nodes = [...ports.values()].map((port) => ({ host, port }));
    const client =
      nodes.length === 1
        ? new Redis({ ...nodes[0], retryStrategy: () => 5, ...options })
        : new Cluster(nodes, { natMap: addressMap(ports), clusterRetryStrategy: () => 5, ...options });
    await new Promise((resolve) => client.on('error', ignore).once('ready', resolve));
    return client;
  },
  close: (client) => client.disconnect(),
  /** Sends any command on one connection. */
  send: (conn, ...args) => conn.call(...args),
  queue: (multi, ...args) => multi.call(...args),
  reconnected: (client) => once(client, 'ready'),
});

export const nodeRedisKind = (name, { createClient, createCluster }, RESP) => ({
  name,
  hasKeyPrefix: createClient({ keyPrefix: 'p' })._self._keyPrefix === 'p',
  isIoredis: false,
  async connect(ports, options = {}) {
    const rootNodes = [...ports.values()].map((port) => ({ socket: { host, port, reconnectStrategy: 5 } }));
    const client =
      rootNodes.length === 1
        ? createClient({ ...rootNodes[0], RESP, ...options })
        : createCluster({ rootNodes, nodeAddressMap: addressMap(ports), RESP, ...options });
    await client.on('error', ignore).connect();
    return client;
  },
  close: (client) => client.isOpen && client.destroy(),
  send: (conn, ...args) => conn.sendCommand(args),
  queue: (multi, ...args) => multi.addCommand(args),
  reconnected: (client) => new Promise((resolve) => client.once('ready', resolve)),
});

export const IOREDIS_5 = ioredisKind('ioredis 5', ioredis5);
export const IOREDIS_6 = ioredisKind('ioredis 6', ioredis6);
export const NODE_REDIS = nodeRedisKind('node-redis 6', redis6, 3);
export const NODE_REDIS_RESP2 = nodeRedisKind('node-redis 6 on RESP2', redis6, 2);
const NODE_REDIS_5 = nodeRedisKind('node-redis 5', redis5, 2);
export const KINDS = [IOREDIS_5, IOREDIS_6, NODE_REDIS_5, NODE_REDIS];
