export { type ClusterOptions, openCluster, type SlotMove, type TestCluster, type TestClusterNode } from './cluster.js';
export { assertNoRaces, explore, RaceError } from './explore.js';
export { type Fault, type Faults, type FaultTarget, faultsOf } from './faults.js';
export type * from './types.js';
