/** The commands of Redis 7.0 that Atomis does not declare. An interop test compares this with a real server. */
export const ABSENT_COMMANDS: readonly string[] = [
  'failover',
  'latency|doctor',
  'latency|graph',
  'latency|histogram',
  'memory|doctor',
  'memory|malloc-stats',
  'migrate',
  'module|load',
  'module|loadex',
  'module|unload',
  'restore-asking',
];
