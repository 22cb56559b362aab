import type { Revision } from '../../engine/command.js';

/** Since Redis 7.2, cluster clients are told to send such a command to every node. */
export const ON_ALL_NODES: readonly Revision[] = [
  { since: 'redis-7.2', tips: 'request_policy:all_nodes response_policy:all_succeeded' },
];
