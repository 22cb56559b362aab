import { changeCountSuite } from '../../../commands/change-counts.js';
import { redisNode } from '../../node/replication/redis-node.js';

changeCountSuite(redisNode);
