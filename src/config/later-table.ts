import { INT64_MAX } from '../support/integers.js';
import {
  BOOLEAN,
  BYTES,
  checked,
  INT,
  integer,
  KB,
  type Kind,
  LONG,
  MB,
  oneOf,
  PORT,
  SIZE,
  size,
  TEXT,
} from './kinds.js';
import type { Since } from './releases.js';
import { HIDDEN, IMMUTABLE, ignored, setting } from './setting.js';

const from = (since: Since, traits?: object): { since: Since } => ({ since, ...traits });

const REDIS_72 = from('redis-7.2');
const REDIS_74 = from('redis-7.4 valkey-8');
const REDIS_88 = from('redis-8.8');
const VALKEY_8 = from('valkey-8');
const VALKEY_9 = from('valkey-9');

const LIMIT_OR_NONE = integer(-1, INT64_MAX);
const LOG_FORMATS = ['legacy', 'logfmt'];

const BYTE_ORDER_LOCALE = checked(TEXT, (name) =>
  /^(C|POSIX|C\.utf-?8)?$/i.test(name) ? undefined : 'Invalid locale name: Atomis compares text by its bytes',
);

const matching = (pattern: RegExp, fault: string): Kind<string> =>
  checked(BYTES, (text) => (pattern.test(text) ? undefined : fault));

/** A list of flags to Redis, and yes or no to Valkey. */
const SLOT_STATS_WORD = oneOf('no', 'yes', 'cpu', 'net', 'mem');
const SLOT_STATS: Kind<string> = {
  isList: true,
  parse: (words) => words.map((word) => SLOT_STATS_WORD.parse([word], 'no')).join(' '),
  print: (value) => value,
};
const YES_OR_NO: Kind<string> = {
  parse: (words) => BOOLEAN.print(BOOLEAN.parse(words, false)),
  print: (value) => value,
};

/** The settings that came after Redis 7.0. */
export const LATER_SETTINGS = {
  // Connections
  'max-new-connections-per-cycle': ignored(integer(1, 1000), 10, REDIS_74),
  'max-new-tls-connections-per-cycle': ignored(integer(1, 1000), 1, REDIS_74),
  unixsocketgroup: setting(TEXT, '', {
    ...VALKEY_8,
    ...IMMUTABLE,
    refusal: 'set the group of the folder, with its setgid bit',
  }),
  mptcp: ignored(BOOLEAN, false, { ...VALKEY_9, ...IMMUTABLE }),
  'rdma-port': setting(PORT, 0, { ...VALKEY_8, refusal: 'Node has no RDMA' }),
  'rdma-bind': ignored({ ...TEXT, isList: true }, '', VALKEY_8),
  'rdma-rx-size': ignored(size(64 * KB, 16 * MB), MB, { ...VALKEY_8, ...IMMUTABLE }),
  'rdma-completion-vector': ignored(integer(-1, 1024), -1, { ...VALKEY_8, ...IMMUTABLE }),
  'tls-auth-clients-user': setting<string>(oneOf('CN', 'off'), 'off', {
    since: 'redis-8.6 valkey-9',
    refusal: 'a certificate names no user; clients log in with AUTH',
    revisions: [{ ...VALKEY_9, kind: oneOf('CN', 'URI', 'off') }],
  }),
  'tls-auto-reload-interval': setting(INT, 0, {
    ...VALKEY_9,
    refusal: 'CONFIG SET of any tls- setting reads the files again',
  }),

  // The process
  'availability-zone': setting(BYTES, '', VALKEY_8),
  'extended-redis-compatibility': setting(BOOLEAN, false, VALKEY_8),
  'hide-user-data-from-log': ignored(BOOLEAN, false, { ...REDIS_74, revisions: [{ ...VALKEY_8, initial: true }] }),
  'log-format': ignored(oneOf(...LOG_FORMATS), 'legacy', {
    ...VALKEY_8,
    revisions: [{ ...VALKEY_9, kind: oneOf(...LOG_FORMATS, 'json') }],
  }),
  'log-timestamp-format': ignored(oneOf('legacy', 'iso8601', 'milliseconds'), 'legacy', VALKEY_8),
  'locale-collate': ignored(BYTE_ORDER_LOCALE, '', REDIS_72),
  lookahead: ignored(integer(1), 16, from('redis-8.4')),
  'prefetch-batch-max-size': ignored(integer(0, 128), 16, {
    since: 'redis-8.2 valkey-8',
    revisions: [from('redis-8.2', HIDDEN)],
  }),
  'events-per-io-thread': ignored(INT, 2, { ...VALKEY_8, ...HIDDEN, until: 'valkey-9' }),
  'io-threads-always-active': ignored(BOOLEAN, false, { ...VALKEY_9, ...HIDDEN }),
  'min-io-threads-avoid-copy-reply': ignored(INT, 7, { ...VALKEY_9, ...HIDDEN }),
  'min-string-size-avoid-copy-reply': ignored(INT, 16_384, { ...VALKEY_9, ...HIDDEN }),
  'min-string-size-avoid-copy-reply-threaded': ignored(INT, 65_536, { ...VALKEY_9, ...HIDDEN }),
  'enable-debug-assert': ignored(BOOLEAN, false, { ...VALKEY_8, ...HIDDEN, ...IMMUTABLE }),
  'debug-context': ignored(BYTES, '', { ...VALKEY_8, ...HIDDEN }),
  'hash-seed': ignored(BYTES, '', { ...VALKEY_9, ...IMMUTABLE }),

  // Commands
  'slowlog-entry-max-argc': setting(integer(2), 32, REDIS_88),
  'slowlog-entry-max-string-len': setting(integer(1, INT64_MAX), 128, REDIS_88),
  'commandlog-request-larger-than': ignored(LIMIT_OR_NONE, MB, VALKEY_8),
  'commandlog-reply-larger-than': ignored(LIMIT_OR_NONE, MB, VALKEY_8),
  'commandlog-large-request-max-len': ignored(LONG, 128, VALKEY_8),
  'commandlog-large-reply-max-len': ignored(LONG, 128, VALKEY_8),
  'lazyexpire-nested-arbitrary-keys': ignored(BOOLEAN, true, from('redis-8.4', HIDDEN)),
  'import-mode': setting(BOOLEAN, false, { ...VALKEY_8, refusal: 'keys always expire on a primary' }),

  // Memory and encodings
  'active-defrag-cycle-us': ignored(integer(0, 100_000), 500, VALKEY_8),
  'key-memory-histograms': ignored(BOOLEAN, false, from('redis-8.6')),
  'set-max-listpack-entries': ignored(LONG, 128, REDIS_72),
  'set-max-listpack-value': ignored(LONG, 64, REDIS_72),
  'stream-idmp-duration': setting(integer(1, 86_400), 100, from('redis-8.6')),
  'stream-idmp-maxsize': setting(integer(1, 10_000), 100, from('redis-8.6')),
  'array-slice-size': ignored(integer(256, 65_536), 4096, REDIS_88),
  'array-sparse-kmax': ignored(integer(0, 256), 10, REDIS_88),
  'array-sparse-kmin': ignored(integer(0, 256), 5, REDIS_88),
  'vset-force-single-threaded-execution': ignored(BOOLEAN, false, from('redis-8.2')),

  // Persistence and replication
  'aof-load-corrupt-tail-max-size': ignored(LONG, 0, from('redis-8.4')),
  'rdb-version-check': ignored(oneOf('strict', 'relaxed'), 'strict', VALKEY_8),
  'replica-full-sync-buffer-limit': ignored(SIZE, 0, from('redis-8.0')),
  'repl-rdb-channel': ignored(BOOLEAN, true, from('redis-8.0', HIDDEN)),
  'dual-channel-replication-enabled': ignored(BOOLEAN, false, VALKEY_8),
  'repl-mptcp': ignored(BOOLEAN, false, { ...VALKEY_9, ...IMMUTABLE }),

  // Cluster
  'cluster-announce-client-ipv4': setting(matching(/^(\d{1,3}(\.\d{1,3}){3})?$/, 'Invalid IPv4 address'), '', VALKEY_8),
  'cluster-announce-client-ipv6': setting(matching(/^([\da-f]*:[\da-f:.]+)?$/i, 'Invalid IPv6 address'), '', VALKEY_8),
  'cluster-announce-client-port': setting(PORT, 0, VALKEY_9),
  'cluster-announce-client-tls-port': ignored(PORT, 0, VALKEY_9),
  'cluster-announce-human-nodename': ignored(BYTES, '', REDIS_72),
  'cluster-databases': setting(integer(1), 1, { ...VALKEY_9, ...IMMUTABLE, refusal: 'a cluster has one database' }),
  'cluster-ping-interval': ignored(LONG, 0, { ...REDIS_72, ...HIDDEN }),
  'cluster-blacklist-ttl': ignored(LONG, 60, VALKEY_8),
  'cluster-manual-failover-timeout': ignored(integer(1), 5000, VALKEY_8),
  'cluster-config-save-behavior': ignored(oneOf('sync', 'best-effort'), 'sync', VALKEY_9),
  'cluster-compatibility-sample-ratio': ignored(integer(0, 100), 0, from('redis-8.0')),
  'cluster-slot-stats-enabled': ignored(YES_OR_NO, 'no', {
    since: 'redis-8.2 valkey-8',
    revisions: [{ since: 'redis-8.6', kind: SLOT_STATS }],
  }),
  'cluster-slot-migration-handoff-max-lag-bytes': ignored(SIZE, MB, from('redis-8.4')),
  'cluster-slot-migration-write-pause-timeout': ignored(LONG, 10_000, from('redis-8.4')),
  'cluster-slot-migration-sync-buffer-drain-timeout': ignored(LONG, 60_000, from('redis-8.4', HIDDEN)),
  'cluster-slot-migration-max-archived-tasks': ignored(integer(1), 32, from('redis-8.4', HIDDEN)),
  'cluster-message-gossip-perc': ignored(integer(1, 100), 10, { ...VALKEY_9, ...HIDDEN }),
  'cluster-slot-migration-log-max-len': ignored(LONG, 1000, VALKEY_9),
  'slot-migration-max-failover-repl-bytes': ignored(LIMIT_OR_NONE, 0, VALKEY_9),
};
