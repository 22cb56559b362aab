import { describe } from 'vitest';
import { atomisNode } from '../../../node/replication/nodes.js';
import { pairSuite } from '../../../node/replication/pair-suite.js';
import { redisNode } from './redis-node.js';

describe('Redis with an Atomis replica', () => pairSuite(redisNode, atomisNode));
describe('Atomis with a Redis replica', () => pairSuite(atomisNode, redisNode));
