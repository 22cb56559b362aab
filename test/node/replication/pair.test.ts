import { atomisNode } from './nodes.js';
import { pairSuite } from './pair-suite.js';

pairSuite(atomisNode, atomisNode);
