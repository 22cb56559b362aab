import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { fragmentationOf, usedMemoryBytes } from '../../engine/memory.js';
import type { InfoFields, InfoSection } from '../../engine/ports.js';
import { ATOMIS_VERSION } from '../../engine/version.js';
import { commandCount } from '../../features/diagnostics/activity.js';
import { type Reply, verbatim } from '../../protocol/reply.js';
import type { Database } from '../../store/database.js';
import { type Bytes, bytesFromText, lowerAscii } from '../../support/bytes.js';
import { type Parts, partsOf } from '../kit/parts.js';

const TTL_SAMPLES = 64;
const SECONDS_PER_DAY = 86_400;

function humanSize(byteCount: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(byteCount, 1)) / 10), 5);
  return power === 0 ? `${byteCount}B` : `${(byteCount / 1024 ** power).toFixed(2)}${'BKMGTP'[power]}`;
}

const sizeFields = (name: string, byteCount: number | undefined): InfoFields =>
  byteCount === undefined ? {} : { [name]: byteCount, [`${name}_human`]: humanSize(byteCount) };

function server(engine: Engine, { activity }: Parts): InfoFields {
  const { compat, platform, settings } = engine;
  const { runId, startedAtMs } = activity;
  const uptimeSeconds = Math.floor((platform.monotonicMs() - startedAtMs) / 1000);
  const usage = platform.process?.();
  return {
    redis_version: compat.redisVersion,
    ...(compat.product === 'valkey' && { server_name: 'valkey', valkey_version: compat.version }),
    atomis_version: ATOMIS_VERSION,
    redis_mode: settings['cluster-enabled'] ? 'cluster' : 'standalone',
    os: usage?.system,
    arch_bits: 64,
    process_id: usage?.id,
    process_supervised: 'no',
    run_id: runId,
    tcp_port: engine.ports.sockets?.port ?? 0,
    server_time_usec: Math.floor(engine.unit.nowMs * 1000),
    uptime_in_seconds: uptimeSeconds,
    uptime_in_days: Math.floor(uptimeSeconds / SECONDS_PER_DAY),
    hz: 10,
    config_file: bytesFromText(engine.ports.configFile?.path ?? ''),
  };
}

function clients({ clients: all, blocking, dispatcher, settings }: Engine, { tracking }: Parts): InfoFields {
  return {
    connected_clients: [...all.values()].filter(({ kind }) => kind === 'normal' || kind === 'primary').length,
    maxclients: settings.maxclients,
    blocked_clients: blocking.clients.size + dispatcher.postponedClients.length,
    clients_in_timeout_table: [...blocking.clients].filter(({ wait }) => wait?.cancelAlarm !== undefined).length,
    tracking_clients: tracking.trackers.size,
  };
}

function memory(engine: Engine, { activity, scripts, libraries }: Parts): InfoFields {
  const { platform, settings, store } = engine;
  const heap = platform.heap?.();
  const { dataBytes, usedBytes, heldBytes } = store.account;
  return {
    ...sizeFields('used_memory', usedMemoryBytes(engine)),
    ...sizeFields('used_memory_rss', platform.process?.().residentBytes),
    ...sizeFields('used_memory_peak', activity.peakMemoryBytes),
    used_memory_overhead: usedMemoryBytes(engine) - dataBytes,
    used_memory_dataset: dataBytes,
    allocator_allocated: usedBytes,
    allocator_active: heldBytes,
    allocator_frag_ratio: fragmentationOf(store.account).toFixed(2),
    allocator_frag_bytes: heldBytes - usedBytes,
    ...sizeFields('total_system_memory', heap?.machineBytes),
    ...sizeFields('maxmemory', settings.maxmemory),
    maxmemory_policy: settings['maxmemory-policy'],
    number_of_cached_scripts: scripts.size,
    number_of_functions: libraries.functionCount,
    number_of_libraries: libraries.all.length,
    heap_used: heap?.usedBytes,
    heap_limit: heap?.limitBytes,
    heap_external: heap?.externalBytes,
    // Buffers are not in used_memory to begin with.
    mem_not_counted_for_evict: 0,
    // Deleting is never put off, so whoever waits for this to reach 0 need not wait.
    lazyfree_pending_objects: 0,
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
    rejected_connections: counts.connectionsRejected,
    expired_keys: counts.expiredKeys,
    evicted_keys: counts.evictedKeys,
    evicted_scripts: scripts.evictedCount,
    keyspace_hits: counts.keyspaceHits,
    keyspace_misses: counts.keyspaceMisses,
    total_error_replies: counts.errorReplies,
    client_output_buffer_limit_disconnections: counts.outputLimitDisconnections,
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

function commandStats({ commands, stats: counts }: Engine): InfoFields {
  const fields: InfoFields = {};
  for (const { id, name } of commands.all) {
    // A call is counted as it starts, and this one has not ended.
    const calls = counts.calls[id] - (name === 'info' ? 1 : 0);
    const [rejected, failed] = [counts.rejectedCalls[id], counts.failedCalls[id]];
    if (calls + rejected + failed === 0) continue;
    const meanMicros = (counts.timedMs[id] * 1000) / Math.max(counts.timedCalls[id], 1);
    const time = `usec=${Math.round(meanMicros * calls)},usec_per_call=${meanMicros.toFixed(2)}`;
    fields[`cmdstat_${name}`] = `calls=${calls},${time},rejected_calls=${rejected},failed_calls=${failed}`;
  }
  return fields;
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

function keyspace({ store, unit }: Engine): InfoFields {
  const lineOf = (db: Database): string =>
    `keys=${db.keys.size},expires=${db.expiryCount},avg_ttl=${meanTtlMs(db, unit.nowMs)}`;
  return Object.fromEntries(
    store.databases.filter((db) => db.keys.size > 0).map((db) => [`db${db.index}`, lineOf(db)]),
  );
}

/** In the order shown. The fields of sockets and files come through `Ports.info`. */
const SECTIONS: Record<InfoSection, (engine: Engine, parts: Parts) => InfoFields> = {
  server,
  clients,
  memory,
  persistence: () => ({
    loading: false,
    async_loading: false,
    rdb_bgsave_in_progress: false,
    aof_enabled: false,
    aof_rewrite_in_progress: false,
  }),
  stats,
  replication: () => ({ role: 'master' }),
  cpu,
  modules: () => ({}),
  commandstats: commandStats,
  errorstats: errorStats,
  latencystats: () => ({}),
  cluster: ({ settings }) => ({ cluster_enabled: settings['cluster-enabled'] }),
  keyspace,
};

const SECTION_NAMES = Object.keys(SECTIONS) as InfoSection[];
const DEFAULT_SECTIONS: InfoSection[] = SECTION_NAMES.filter(
  (section) => section !== 'commandstats' && section !== 'latencystats',
);

function sectionText(client: Client, section: InfoSection): Bytes {
  const { engine } = client;
  const fields = Object.assign(SECTIONS[section](engine, partsOf(client)), engine.ports.info?.[section]?.());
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
  return verbatim(sections.map((section) => sectionText(client, section)).join('\r\n'));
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
