import { atomisNode } from '../replication/nodes.js';
import { changeCountSuite } from './change-counts.js';

changeCountSuite(atomisNode);
