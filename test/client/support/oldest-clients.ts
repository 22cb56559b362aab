import * as ioredis5 from 'ioredis5-oldest';
import * as ioredis6 from 'ioredis6-oldest';
import * as redis5 from 'redis5-oldest';
import * as redis6 from 'redis6-oldest';
import { ioredisKind, KINDS, nodeRedisKind } from './clients.js';

export const NODE_REDIS_6_0 = nodeRedisKind('node-redis 6.0.0', redis6, 3);

/** The drivers use private fields, so the first release of each major is tested as well as the latest. */
const OLDEST_KINDS = [
  ioredisKind('ioredis 5.0.0', ioredis5),
  ioredisKind('ioredis 6.0.0', ioredis6),
  nodeRedisKind('node-redis 5.0.0', redis5, 2),
  NODE_REDIS_6_0,
];
export const ALL_KINDS = [...KINDS, ...OLDEST_KINDS];
