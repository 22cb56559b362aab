import { atomisNode } from '../node/replication/nodes.js';
import { changeCountSuite } from './change-counts.js';

changeCountSuite(() => atomisNode({ compat: 'redis-7.0' }));
