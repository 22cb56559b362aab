import { MAX_BYTES_LENGTH } from '../support/bytes.js';
import { INT64_MAX } from '../support/integers.js';
import {
  BOOLEAN,
  BYTES,
  clamped,
  FILE_MODE,
  INT,
  INT32_MAX,
  integer,
  KB,
  LONG,
  MB,
  oneOf,
  PORT,
  SIZE,
  size,
  TEXT,
  UINT32_MAX,
  UNSIGNED_SIZE,
} from './kinds.js';
import { LATER_SETTINGS } from './later-table.js';
import { DEFAULT_RELEASE, RELEASE_NAMES } from './releases.js';
import { HIDDEN, IMMUTABLE, ignored, PROTECTED, SECRET, setting } from './setting.js';
import {
  BIND_ADDRESSES,
  fileName,
  HOST_NAME,
  KEYSPACE_EVENTS,
  OOM_SCORES,
  OUTPUT_LIMITS,
  PERCENTILES,
  PRIMARY_ADDRESS,
  SAVE_POINTS,
  SIZE_OR_PERCENT,
  shutdownMode,
} from './special-kinds.js';

const PERMISSION = oneOf('no', 'yes', 'local');
const SIGNED_INT = integer(-INT32_MAX - 1);
const SYSLOG_FACILITY = oneOf('user', 'local0', 'local1', 'local2', 'local3', 'local4', 'local5', 'local6', 'local7');
const LOG_LEVELS = ['debug', 'verbose', 'notice', 'warning'] as const;
const DISKLESS_LOADS = ['disabled', 'on-empty-db', 'swapdb'];
const EVICTION_POLICIES = [
  'volatile-lru',
  'volatile-lfu',
  'volatile-random',
  'volatile-ttl',
  'volatile-lrm',
  'allkeys-lru',
  'allkeys-lfu',
  'allkeys-random',
  'allkeys-lrm',
  'noeviction',
] as const;

const inValkey = <Revision>(revision: Revision) => ({ revisions: [{ since: 'valkey-8' as const, ...revision }] });
const ON_IN_VALKEY = inValkey({ initial: true });
const cpuList = (alias: string) =>
  ignored(TEXT, '', { ...IMMUTABLE, revisions: [{ since: 'redis-7.4 valkey-8', alias }] });
const SHUTDOWN_ON_SIGNAL = setting(shutdownMode(), [], {
  revisions: [{ since: 'valkey-9', kind: shutdownMode('safe', 'failover') }],
});

/** Every setting, under its name in redis.conf. Those that Redis 7.0 has are declared here. */
export const SETTINGS = {
  ...LATER_SETTINGS,

  // Atomis's own
  compat: setting(oneOf(...RELEASE_NAMES), DEFAULT_RELEASE, { ...IMMUTABLE, ...HIDDEN }),

  // Connections
  port: setting(PORT, 6379),
  bind: setting(BIND_ADDRESSES, ['127.0.0.1', '-::1']),
  unixsocket: setting(TEXT, '', IMMUTABLE),
  unixsocketperm: setting(FILE_MODE, 0, IMMUTABLE),
  'tcp-backlog': setting(INT, 511, IMMUTABLE),
  'tcp-keepalive': setting(INT, 300),
  timeout: setting(INT, 0),
  maxclients: setting(integer(1, UINT32_MAX), 10_000),
  'proto-max-bulk-len': setting(clamped(size(MB), MB, MAX_BYTES_LENGTH), MAX_BYTES_LENGTH),
  'client-query-buffer-limit': setting(size(MB), 1024 * MB),
  'client-output-buffer-limit': setting(OUTPUT_LIMITS, {
    normal: { hardBytes: 0, softBytes: 0, softSeconds: 0 },
    replica: { hardBytes: 256 * MB, softBytes: 64 * MB, softSeconds: 60 },
    pubsub: { hardBytes: 32 * MB, softBytes: 8 * MB, softSeconds: 60 },
  }),
  'maxmemory-clients': setting(SIZE_OR_PERCENT, '0', {
    refusal: 'limit clients with client-output-buffer-limit and client-query-buffer-limit',
  }),
  'socket-mark-id': setting(integer(0, UINT32_MAX), 0, { ...IMMUTABLE, refusal: 'Node cannot mark sockets' }),

  // TLS
  'tls-port': setting(PORT, 0),
  'tls-cert-file': setting(TEXT, ''),
  'tls-key-file': setting(TEXT, ''),
  'tls-key-file-pass': setting(TEXT, '', SECRET),
  'tls-client-cert-file': setting(TEXT, ''),
  'tls-client-key-file': setting(TEXT, ''),
  'tls-client-key-file-pass': setting(TEXT, '', SECRET),
  'tls-dh-params-file': setting(TEXT, ''),
  'tls-ca-cert-file': setting(TEXT, ''),
  'tls-ca-cert-dir': setting(TEXT, ''),
  'tls-auth-clients': setting(oneOf('no', 'yes', 'optional'), 'yes'),
  'tls-protocols': setting(TEXT, ''),
  'tls-ciphers': setting(TEXT, ''),
  'tls-ciphersuites': setting(TEXT, ''),
  'tls-prefer-server-ciphers': setting(BOOLEAN, false),
  'tls-replication': setting(BOOLEAN, false),
  'tls-session-caching': setting(BOOLEAN, true),
  'tls-session-cache-timeout': setting(INT, 300),
  'tls-session-cache-size': ignored(INT, 20_480),
  'tls-cluster': setting(BOOLEAN, false),

  // Access
  'protected-mode': setting(BOOLEAN, true),
  requirepass: setting(BYTES, '', SECRET),
  aclfile: setting(TEXT, '', IMMUTABLE),
  'acllog-max-len': setting(LONG, 128),
  'acl-pubsub-default': setting(oneOf('allchannels', 'resetchannels'), 'resetchannels'),
  'enable-debug-command': setting(PERMISSION, 'no', IMMUTABLE),
  'enable-protected-configs': setting(PERMISSION, 'no', IMMUTABLE),
  'enable-module-command': ignored(PERMISSION, 'no', IMMUTABLE),

  // The process
  daemonize: setting(BOOLEAN, false, IMMUTABLE),
  supervised: ignored(oneOf('upstart', 'systemd', 'auto', 'no'), 'no', IMMUTABLE),
  pidfile: setting(TEXT, '', IMMUTABLE),
  logfile: setting(TEXT, '', IMMUTABLE),
  loglevel: setting<(typeof LOG_LEVELS)[number] | 'nothing'>(oneOf(...LOG_LEVELS), 'notice', {
    revisions: [{ since: 'redis-7.2', kind: oneOf(...LOG_LEVELS, 'nothing') }],
  }),
  'shutdown-on-sigint': SHUTDOWN_ON_SIGNAL,
  'shutdown-on-sigterm': SHUTDOWN_ON_SIGNAL,
  'shutdown-timeout': setting(INT, 10),
  'syslog-enabled': setting(BOOLEAN, false, { ...IMMUTABLE, refusal: 'the log goes to standard output or logfile' }),
  'syslog-ident': ignored(TEXT, 'redis', { ...IMMUTABLE, ...inValkey({ initial: 'valkey' }) }),
  'syslog-facility': ignored(SYSLOG_FACILITY, 'local0', IMMUTABLE),
  'always-show-logo': ignored(BOOLEAN, false, IMMUTABLE),
  'set-proc-title': ignored(BOOLEAN, true, IMMUTABLE),
  'proc-title-template': ignored(TEXT, '{title} {listen-addr} {server-mode}'),
  'crash-log-enabled': ignored(BOOLEAN, true),
  'crash-memcheck-enabled': ignored(BOOLEAN, true),
  'use-exit-on-panic': ignored(BOOLEAN, false, HIDDEN),
  'watchdog-period': ignored(INT, 0, HIDDEN),
  'ignore-warnings': ignored(TEXT, ''),
  'oom-score-adj': ignored(oneOf('no', 'yes', 'relative', 'absolute'), 'no'),
  'oom-score-adj-values': ignored(OOM_SCORES, [0, 200, 800]),
  'disable-thp': ignored(BOOLEAN, true, IMMUTABLE),
  'io-threads': ignored(integer(1, 128), 1, {
    ...IMMUTABLE,
    revisions: [
      { since: 'valkey-8', kind: integer(1, 256) },
      { since: 'valkey-9', isImmutable: false },
    ],
  }),
  'io-threads-do-reads': ignored(BOOLEAN, false, { ...IMMUTABLE, until: 'redis-8.0 valkey-8' }),
  server_cpulist: cpuList('server-cpulist'),
  bio_cpulist: cpuList('bio-cpulist'),
  aof_rewrite_cpulist: cpuList('aof-rewrite-cpulist'),
  bgsave_cpulist: cpuList('bgsave-cpulist'),
  hz: ignored(clamped(INT, 1, 500), 10),
  'dynamic-hz': ignored(BOOLEAN, true, { until: 'valkey-8' }),

  // Commands and scripts
  databases: setting(integer(1), 16, IMMUTABLE),
  'busy-reply-threshold': setting(LONG, 5000, { alias: 'lua-time-limit' }),
  'lua-enable-deprecated-api': setting(BOOLEAN, false, {
    ...IMMUTABLE,
    ...HIDDEN,
    refusal: 'scripts have no getfenv, setfenv or newproxy',
    ...inValkey({ alias: 'lua-enable-insecure-api' }),
  }),
  'notify-keyspace-events': setting(KEYSPACE_EVENTS, ''),
  'tracking-table-max-keys': setting(LONG, 1_000_000),
  'slowlog-log-slower-than': setting(
    integer(-1, INT64_MAX),
    10_000,
    inValkey({ alias: 'commandlog-execution-slower-than' }),
  ),
  'slowlog-max-len': setting(LONG, 128, inValkey({ alias: 'commandlog-slow-execution-max-len' })),
  'latency-monitor-threshold': setting(LONG, 0),
  'latency-tracking': setting(BOOLEAN, true),
  'latency-tracking-info-percentiles': setting(PERCENTILES, [50, 99, 99.9]),

  // Memory
  maxmemory: setting(UNSIGNED_SIZE, 0),
  'maxmemory-policy': setting(
    oneOf(...EVICTION_POLICIES.filter((name): boolean => !name.endsWith('lrm'))),
    'noeviction',
    {
      revisions: [{ since: 'redis-8.6', kind: oneOf(...EVICTION_POLICIES) }],
    },
  ),
  'maxmemory-samples': setting(integer(1), 5, { revisions: [{ since: 'redis-7.4 valkey-8', kind: integer(1, 64) }] }),
  'lfu-log-factor': setting(INT, 10),
  'lfu-decay-time': setting(INT, 1),
  'maxmemory-eviction-tenacity': ignored(integer(0, 100), 10),
  'active-expire-effort': ignored(integer(1, 10), 1),
  'lazyfree-lazy-eviction': ignored(BOOLEAN, false, ON_IN_VALKEY),
  'lazyfree-lazy-expire': ignored(BOOLEAN, false, ON_IN_VALKEY),
  'lazyfree-lazy-server-del': ignored(BOOLEAN, false, ON_IN_VALKEY),
  'lazyfree-lazy-user-del': ignored(BOOLEAN, false, ON_IN_VALKEY),
  'lazyfree-lazy-user-flush': ignored(BOOLEAN, false, ON_IN_VALKEY),
  activerehashing: ignored(BOOLEAN, true),
  activedefrag: ignored(BOOLEAN, false),
  'active-defrag-cycle-min': ignored(integer(1, 99), 1),
  'active-defrag-cycle-max': ignored(integer(1, 99), 25),
  'active-defrag-ignore-bytes': ignored(size(1), 100 * MB),
  'active-defrag-max-scan-fields': ignored(integer(1, INT64_MAX), 1000),
  'active-defrag-threshold-lower': ignored(integer(0, 1000), 10),
  'active-defrag-threshold-upper': ignored(integer(0, 1000), 100),
  'jemalloc-bg-thread': ignored(BOOLEAN, true),

  // Encodings
  'hll-sparse-max-bytes': setting(SIZE, 3000),
  'stream-node-max-entries': setting(LONG, 100),
  'stream-node-max-bytes': setting(SIZE, 4096),
  'hash-max-listpack-entries': ignored(LONG, 512, { alias: 'hash-max-ziplist-entries' }),
  'hash-max-listpack-value': ignored(SIZE, 64, { alias: 'hash-max-ziplist-value' }),
  'list-max-listpack-size': ignored(SIGNED_INT, -2, { alias: 'list-max-ziplist-size' }),
  'list-compress-depth': ignored(INT, 0),
  'set-max-intset-entries': ignored(LONG, 512),
  'zset-max-listpack-entries': ignored(LONG, 128, { alias: 'zset-max-ziplist-entries' }),
  'zset-max-listpack-value': ignored(SIZE, 64, { alias: 'zset-max-ziplist-value' }),

  // Persistence
  /** Empty for an instance that has no files at all. */
  dir: setting(TEXT, '.', PROTECTED),
  dbfilename: setting(fileName('dbfilename'), 'dump.rdb', PROTECTED),
  save: setting(SAVE_POINTS, [
    { seconds: 3600, changes: 1 },
    { seconds: 300, changes: 100 },
    { seconds: 60, changes: 10_000 },
  ]),
  'stop-writes-on-bgsave-error': setting(BOOLEAN, true),
  rdbcompression: ignored(BOOLEAN, true),
  rdbchecksum: ignored(BOOLEAN, true, IMMUTABLE),
  appendonly: setting(BOOLEAN, true),
  appendfsync: setting(oneOf('everysec', 'always', 'no'), 'always'),
  appendfilename: setting(fileName('appendfilename'), 'appendonly.aof', IMMUTABLE),
  appenddirname: setting(fileName('appenddirname', 'dirname'), 'appendonlydir', IMMUTABLE),
  'auto-aof-rewrite-percentage': setting(INT, 100),
  'auto-aof-rewrite-min-size': setting(SIZE, 64 * MB),
  'aof-load-truncated': setting(BOOLEAN, true),
  'aof-use-rdb-preamble': ignored(BOOLEAN, true),
  'aof-timestamp-enabled': ignored(BOOLEAN, false),
  'aof-disable-auto-gc': ignored(BOOLEAN, false, { revisions: [{ since: 'redis-7.2', ...HIDDEN }] }),
  'aof-rewrite-incremental-fsync': ignored(BOOLEAN, true),
  'no-appendfsync-on-rewrite': ignored(BOOLEAN, false),
  'rdb-save-incremental-fsync': ignored(BOOLEAN, true),
  'rdb-del-sync-files': ignored(BOOLEAN, false),
  'sanitize-dump-payload': ignored(oneOf('no', 'yes', 'clients'), 'no', { until: 'valkey-9' }),
  'rdb-key-save-delay': ignored(SIGNED_INT, 0, HIDDEN),
  'key-load-delay': ignored(SIGNED_INT, 0, HIDDEN),
  'loading-process-events-interval-bytes': ignored(integer(1024), 2 * MB, HIDDEN),

  // Replication
  replicaof: setting(PRIMARY_ADDRESS, undefined, { ...IMMUTABLE, alias: 'slaveof' }),
  masterauth: setting(BYTES, '', { ...SECRET, ...inValkey({ alias: 'primaryauth' }) }),
  masteruser: setting(BYTES, '', { ...SECRET, ...inValkey({ alias: 'primaryuser' }) }),
  'bind-source-addr': setting(TEXT, ''),
  'replica-read-only': setting(BOOLEAN, true, { alias: 'slave-read-only' }),
  'replica-serve-stale-data': setting(BOOLEAN, true, { alias: 'slave-serve-stale-data' }),
  'replica-ignore-maxmemory': setting(BOOLEAN, true, { alias: 'slave-ignore-maxmemory' }),
  'replica-priority': setting(INT, 100, { alias: 'slave-priority' }),
  'replica-announced': setting(BOOLEAN, true),
  'replica-announce-ip': setting(BYTES, '', { alias: 'slave-announce-ip' }),
  'replica-announce-port': setting(PORT, 0, { alias: 'slave-announce-port' }),
  'min-replicas-to-write': setting(INT, 0, { alias: 'min-slaves-to-write' }),
  'min-replicas-max-lag': setting(INT, 10, { alias: 'min-slaves-max-lag' }),
  'repl-backlog-size': setting(clamped(size(1), 16 * KB, Number.POSITIVE_INFINITY), MB, inValkey({ initial: 10 * MB })),
  'repl-backlog-ttl': setting(LONG, 3600),
  'repl-ping-replica-period': setting(integer(1), 10, { alias: 'repl-ping-slave-period' }),
  'repl-timeout': setting(integer(1), 60),
  'repl-disable-tcp-nodelay': ignored(BOOLEAN, false),
  'repl-diskless-load': ignored<string>(oneOf(...DISKLESS_LOADS), 'disabled', {
    revisions: [
      { since: 'redis-8.4', kind: oneOf(...DISKLESS_LOADS, 'flushdb') },
      { since: 'valkey-8', kind: oneOf(...DISKLESS_LOADS, 'flush-before-load') },
    ],
  }),
  'repl-diskless-sync': ignored(BOOLEAN, true),
  'repl-diskless-sync-delay': ignored(INT, 5),
  'repl-diskless-sync-max-replicas': ignored(INT, 0),
  'replica-lazy-flush': ignored(BOOLEAN, false, { ...ON_IN_VALKEY, alias: 'slave-lazy-flush' }),
  'replica-ignore-disk-write-errors': ignored(BOOLEAN, false),
  'propagation-error-behavior': setting(oneOf('ignore', 'panic', 'panic-on-replicas'), 'ignore', {
    refusal: 'a replica always stops following at a command that fails, and keeps serving',
  }),

  // Cluster: one node owns every slot, so nothing about gossip or failover applies.
  'cluster-enabled': setting(BOOLEAN, false, IMMUTABLE),
  'cluster-announce-ip': setting(BYTES, ''),
  'cluster-announce-hostname': setting(HOST_NAME, ''),
  'cluster-announce-port': setting(PORT, 0),
  'cluster-announce-tls-port': ignored(PORT, 0),
  'cluster-preferred-endpoint-type': setting(oneOf('ip', 'hostname', 'unknown-endpoint'), 'ip'),
  'cluster-announce-bus-port': ignored(PORT, 0),
  'cluster-port': ignored(PORT, 0, IMMUTABLE),
  'cluster-config-file': ignored(TEXT, 'nodes.conf', IMMUTABLE),
  'cluster-node-timeout': ignored(LONG, 15_000),
  'cluster-link-sendbuf-limit': ignored(UNSIGNED_SIZE, 0),
  'cluster-migration-barrier': ignored(INT, 1),
  'cluster-require-full-coverage': ignored(BOOLEAN, true),
  'cluster-allow-reads-when-down': ignored(BOOLEAN, false),
  'cluster-allow-pubsubshard-when-down': ignored(BOOLEAN, true),
  'cluster-allow-replica-migration': ignored(BOOLEAN, true),
  'cluster-replica-no-failover': ignored(BOOLEAN, false, { alias: 'cluster-slave-no-failover' }),
  'cluster-replica-validity-factor': ignored(INT, 10, { alias: 'cluster-slave-validity-factor' }),
};
