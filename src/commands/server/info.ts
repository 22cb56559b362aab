import type { Since } from '../../config/releases.js';
import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { InfoFields, InfoSection } from '../../engine/ports.js';
import { ATOMIS_VERSION } from '../../engine/version.js';
import { commandCount } from '../../features/diagnostics/activity.js';
import { type Reply, verbatim } from '../../protocol/reply.js';
import type { Database } from '../../store/database.js';
import { type Bytes, bytesFromText, lowerAscii } from '../../support/bytes.js';
import { type Parts, partsOf } from '../kit/parts.js';
import { introducesAsValkey } from '../kit/product.js';
import { commandStats, latencyStats, slowLogTotals } from './info-commands.js';
import { defaultFields } from './info-defaults.js';
import { humanSize, memoryFigures, ratio } from './memory-figures.js';

const TTL_SAMPLES = 64;
const SECONDS_PER_DAY = 86_400;
const LRU_CLOCK_SECONDS = 2 ** 24;
const TICKS_PER_SECOND = 10;

const sizeFields = (name: string, byteCount: number): InfoFields => ({
  [name]: byteCount,
  [`${name}_human`]: humanSize(byteCount),
});

const since = ({ compat }: Engine, first: Since, fields: InfoFields): InfoFields => (compat.has(first) ? fields : {});

const percent = (part: number, whole: number): string => `${(ratio(part, whole) * 100).toFixed(2)}%`;

const excessFields = (name: string, whole: number, part: number): InfoFields => ({
  [`${name}_ratio`]: ratio(whole, part).toFixed(2),
  [`${name}_bytes`]: whole - part,
});

function server(engine: Engine, { activity }: Parts): InfoFields {
  const { compat, platform, settings } = engine;
  const { runId, startedAtMs } = activity;
  const uptimeSeconds = Math.floor((platform.monotonicMs() - startedAtMs) / 1000);
  const usage = platform.process?.();
  const port = engine.ports.sockets?.port ?? 0;
  return {
    redis_version: compat.redisVersion,
    ...since(engine, 'valkey-8', {
      server_name: 'valkey',
      valkey_version: compat.version,
      valkey_release_stage: 'ga',
      clients_hz: TICKS_PER_SECOND,
      availability_zone: settings['availability-zone'],
    }),
    atomicvar_api: compat.product === 'redis' ? 'none' : undefined,
    atomis_version: ATOMIS_VERSION,
    [introducesAsValkey(engine) ? 'server_mode' : 'redis_mode']: settings['cluster-enabled'] ? 'cluster' : 'standalone',
    os: usage?.system,
    arch_bits: 64,
    process_id: usage?.id,
    process_supervised: 'no',
    run_id: runId,
    tcp_port: port,
    server_time_usec: Math.floor(engine.unit.nowMs * 1000),
    uptime_in_seconds: uptimeSeconds,
    uptime_in_days: Math.floor(uptimeSeconds / SECONDS_PER_DAY),
    hz: TICKS_PER_SECOND,
    configured_hz: settings.hz,
    lru_clock: Math.floor(engine.coarseNowMs / 1000) % LRU_CLOCK_SECONDS,
    config_file: bytesFromText(engine.ports.configFile?.path ?? ''),
    ...since(engine, 'redis-7.2', {
      listener0:
        port > 0 ? `name=tcp,${settings.bind.map((address) => `bind=${address},`).join('')}port=${port}` : undefined,
    }),
  };
}

function clients(engine: Engine, { tracking }: Parts): InfoFields {
  const { blocking, dispatcher, pause, settings, watches } = engine;
  const all = [...engine.clients.values()];
  const largest = (buffer: 'inputBytes' | 'outputBytes'): number =>
    all.reduce((most, { link }) => Math.max(most, link[buffer]), 0);
  return {
    connected_clients: all.filter(({ kind }) => kind === 'normal' || kind === 'primary').length,
    maxclients: settings.maxclients,
    client_recent_max_input_buffer: largest('inputBytes'),
    client_recent_max_output_buffer: largest('outputBytes'),
    blocked_clients: blocking.clients.size + dispatcher.postponedClients.length,
    clients_in_timeout_table: [...blocking.clients].filter(({ wait }) => wait?.cancelAlarm !== undefined).length,
    tracking_clients: tracking.trackers.size,
    ...since(engine, 'redis-7.2', {
      total_blocking_keys: blocking.keys.size,
      total_blocking_keys_on_nokey: blocking.countNeededKeys(),
    }),
    ...since(engine, 'redis-7.4 valkey-8', {
      pubsub_clients: all.filter(({ subscriptionCount }) => subscriptionCount > 0).length,
      watching_clients: all.filter((client) => client.watches.length > 0).length,
      total_watched_keys: watches.keys.size,
    }),
    ...since(engine, 'valkey-8', {
      paused_reason: pause.isActive ? 'client_pause' : 'none',
      paused_actions: pause.isActive ? (pause.holdsReads ? 'all' : 'write') : 'none',
      paused_timeout_milliseconds: Math.max(0, Math.round((pause.untilMs ?? 0) - engine.unit.nowMs)),
    }),
  };
}

function memory(engine: Engine, { activity, scripts, libraries }: Parts, client: Client): InfoFields {
  const { platform, settings } = engine;
  const heap = platform.heap?.();
  const bytes = memoryFigures(client);
  return {
    ...sizeFields('used_memory', bytes.used),
    ...sizeFields('used_memory_rss', bytes.resident),
    ...sizeFields('used_memory_peak', bytes.peak),
    ...since(engine, 'redis-8.2', { used_memory_peak_time: Math.floor(activity.peakAtMs / 1000) }),
    used_memory_peak_perc: percent(bytes.used, bytes.peak),
    used_memory_overhead: bytes.used - bytes.dataset,
    used_memory_startup: bytes.startup,
    used_memory_dataset: bytes.dataset,
    used_memory_dataset_perc: percent(bytes.dataset, Math.max(bytes.allocated, 1)),
    allocator_allocated: bytes.allocated,
    allocator_active: bytes.active,
    allocator_resident: bytes.active,
    ...excessFields('allocator_frag', bytes.active, bytes.allocated),
    ...excessFields('allocator_rss', bytes.active, bytes.active),
    ...excessFields('rss_overhead', bytes.resident, bytes.active),
    ...excessFields('mem_fragmentation', bytes.resident, bytes.used),
    ...sizeFields('total_system_memory', heap?.machineBytes ?? 0),
    ...sizeFields('maxmemory', settings.maxmemory),
    maxmemory_policy: settings['maxmemory-policy'],
    used_memory_scripts_eval: bytes.scripts,
    used_memory_functions: bytes.functions,
    ...sizeFields('used_memory_scripts', bytes.scripts + bytes.functions),
    number_of_cached_scripts: scripts.size,
    number_of_functions: libraries.functionCount,
    number_of_libraries: libraries.all.length,
    mem_replication_backlog: bytes.backlog,
    mem_total_replication_buffers: bytes.backlog + bytes.replicas,
    mem_clients_slaves: bytes.replicas,
    mem_clients_normal: bytes.clients,
    mem_aof_buffer: bytes.logBuffer,
    mem_allocator: 'atomis',
    heap_used: heap?.usedBytes,
    heap_limit: heap?.limitBytes,
    heap_external: heap?.externalBytes,
  };
}

function stats(engine: Engine, { activity, scripts, pubsub, tracking }: Parts): InfoFields {
  const counts = engine.stats;
  const { perSecond } = activity;
  const { trackers, readerIdsByKey } = tracking;
  let readCount = 0;
  for (let position = 0; position < readerIdsByKey.size; position++) readCount += readerIdsByKey.valueAt(position).size;
  return {
    total_connections_received: counts.connectionsReceived - counts.connectionsRejected,
    total_commands_processed: commandCount(counts) - 1,
    instantaneous_ops_per_sec: Math.round(perSecond.commands),
    total_net_input_bytes: counts.inputBytes,
    total_net_output_bytes: counts.outputBytes,
    instantaneous_input_kbps: (perSecond.inputBytes / 1024).toFixed(2),
    instantaneous_output_kbps: (perSecond.outputBytes / 1024).toFixed(2),
    instantaneous_input_repl_kbps: (perSecond.replicationInputBytes / 1024).toFixed(2),
    instantaneous_output_repl_kbps: (perSecond.replicationOutputBytes / 1024).toFixed(2),
    total_reads_processed: counts.reads,
    total_writes_processed: counts.writes,
    rejected_connections: counts.connectionsRejected,
    expired_keys: counts.expiredKeys,
    ...since(engine, 'redis-7.4', { expired_subkeys: counts.expiredFields }),
    ...since(engine, 'redis-8.8', {
      expired_keys_active: counts.expiredKeysActively,
      expired_subkeys_active: counts.expiredFieldsActively,
    }),
    ...since(engine, 'valkey-9', { expired_fields: counts.expiredFields }),
    evicted_keys: counts.evictedKeys,
    evicted_scripts: scripts.evictedCount,
    keyspace_hits: counts.keyspaceHits,
    keyspace_misses: counts.keyspaceMisses,
    total_error_replies: counts.errorReplies,
    client_output_buffer_limit_disconnections: counts.outputLimitDisconnections,
    ...since(engine, 'redis-7.2', {
      acl_access_denied_auth: counts.denials.auth,
      acl_access_denied_cmd: counts.denials.command,
      acl_access_denied_key: counts.denials.key,
      acl_access_denied_channel: counts.denials.channel,
    }),
    ...since(engine, 'redis-7.4 valkey-8', {
      client_query_buffer_limit_disconnections: counts.inputLimitDisconnections,
    }),
    ...since(engine, 'redis-8.8', slowLogTotals(counts)),
    transaction_commits: counts.transactionCommits,
    transaction_aborts: counts.transactionAborts,
    rollbacks: counts.rollbacks,
    pubsub_channels: pubsub.channels.subscribers.size,
    pubsub_patterns: pubsub.patterns.subscribers.size,
    pubsubshard_channels: pubsub.shardChannels.subscribers.size,
    tracking_total_keys: readerIdsByKey.size,
    tracking_total_items: readCount,
    tracking_total_prefixes: new Set([...trackers.values()].flatMap(({ options }) => options.prefixes)).size,
  };
}

function cpu({ platform }: Engine): InfoFields {
  const usage = platform.process?.();
  return { used_cpu_sys: usage?.systemCpuSeconds.toFixed(6), used_cpu_user: usage?.userCpuSeconds.toFixed(6) };
}

function errorStats(engine: Engine): InfoFields {
  const counts = [...engine.stats.errorsByCode].sort(([first], [second]) => (first < second ? -1 : 1));
  // A script chooses its own error codes, and these characters would break the line.
  return Object.fromEntries(
    counts.map(([code, count]) => [`errorstat_${code.replace(/[#:]/g, '_')}`, `count=${count}`]),
  );
}

/** From keys spread evenly over the database. */
function meanTtlMs({ expiries }: Database, nowMs: number): number {
  const count = Math.min(expiries.size, TTL_SAMPLES);
  let totalMs = 0;
  for (let sample = 0; sample < count; sample++) {
    totalMs += Math.max(0, Number(expiries.valueAt(Math.floor((sample * expiries.size) / count))) - nowMs);
  }
  return Math.round(totalMs / Math.max(count, 1));
}

function keyspace({ compat, store, unit }: Engine): InfoFields {
  const expiringHashes = compat.product === 'redis' ? 'subexpiry' : 'keys_with_volatile_items';
  const lineOf = (db: Database): string =>
    `keys=${db.keys.size},expires=${db.expiryCount},avg_ttl=${meanTtlMs(db, unit.nowMs)}` +
    (compat.has('redis-7.4 valkey-9') ? `,${expiringHashes}=${db.fieldExpiryCount}` : '');
  return Object.fromEntries(
    store.databases.filter((db) => db.keys.size > 0).map((db) => [`db${db.index}`, lineOf(db)]),
  );
}

/** In the order shown. The fields of sockets and files come through `Ports.info`. */
const SECTIONS: Record<InfoSection, (engine: Engine, parts: Parts, client: Client) => InfoFields> = {
  server,
  clients,
  memory,
  persistence: () => ({}),
  threads: ({ clients: all, stats: counts }) => ({
    io_thread_0: `clients=${all.size},reads=${counts.reads},writes=${counts.writes}`,
  }),
  stats,
  replication: () => ({}),
  cpu,
  hotkeys: () => ({}),
  modules: () => ({}),
  commandstats: commandStats,
  errorstats: errorStats,
  latencystats: latencyStats,
  cluster: ({ settings }) => ({ cluster_enabled: settings['cluster-enabled'] }),
  keyspace,
  keysizes: () => ({}),
};

const LATER_SECTIONS: Partial<Record<InfoSection, Since>> = {
  threads: 'redis-8.0',
  keysizes: 'redis-8.0',
  hotkeys: 'redis-8.6',
};

const SECTION_NAMES = Object.keys(SECTIONS) as InfoSection[];
const DEFAULT_SECTIONS: InfoSection[] = SECTION_NAMES.filter(
  (section) => section !== 'commandstats' && section !== 'latencystats',
);

function sectionText(client: Client, section: InfoSection): Bytes {
  const { engine } = client;
  const fields = Object.assign(SECTIONS[section](engine, partsOf(client), client), engine.ports.info?.[section]?.());
  for (const [name, value] of Object.entries(defaultFields(engine.compat, section))) fields[name] ??= value;
  let text = `# ${section === 'cpu' ? 'CPU' : section[0].toUpperCase() + section.slice(1)}\r\n`;
  for (const name in fields) {
    const value = fields[name];
    if (value !== undefined) text += `${name}:${typeof value === 'boolean' ? Number(value) : value}\r\n`;
  }
  return text;
}

function sectionsNamed(words: Bytes[]): InfoSection[] {
  if (words.includes('all') || words.includes('everything')) return SECTION_NAMES;
  const implied = words.includes('default') ? DEFAULT_SECTIONS : [];
  return SECTION_NAMES.filter((section) => words.includes(section) || implied.includes(section));
}

function info(client: Client, args: Bytes[]): Reply {
  const sections = args.length > 1 ? sectionsNamed(args.slice(1).map(lowerAscii)) : DEFAULT_SECTIONS;
  const known = sections.filter((section) => client.engine.compat.has(LATER_SECTIONS[section] ?? 'redis-7.0'));
  return verbatim(known.map((section) => sectionText(client, section)).join('\r\n'));
}

export const infoCommand: CommandDeclaration = {
  name: 'info',
  arity: -1,
  flags: 'loading stale undoable',
  categories: 'dangerous',
  traits: ['greeting'],
  tips: 'nondeterministic_output request_policy:all_shards response_policy:special',
  run: info,
};
