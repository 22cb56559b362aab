import { changeCountSuite } from '../../commands/change-counts.js';
import { redisNode } from '../replication/redis-node.js';

changeCountSuite(redisNode);
