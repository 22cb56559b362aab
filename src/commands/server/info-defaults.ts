import type { Since } from '../../config/releases.js';
import type { Compat } from '../../engine/compat.js';
import type { InfoFields, InfoSection } from '../../engine/ports.js';

/**
 * The fields that monitors index, with their value where there is nothing behind them: no fork, no I/O thread, no
 * file. It is 0 unless it follows an equals sign. A true value replaces it.
 */
const DEFAULTS: Partial<Record<InfoSection, Partial<Record<Since, string>>>> = {
  server: {
    'redis-7.0': `redis_git_sha1=00000000 redis_git_dirty redis_build_id=0 os= monotonic_clock=performance.now
      multiplexing_api=libuv gcc_version=0.0.0 process_id executable= io_threads_active`,
  },
  clients: {
    'redis-7.0': 'cluster_connections',
    'redis-8.8': 'active_clients',
  },
  memory: {
    'redis-7.0': `used_memory_lua used_memory_lua_human=0B used_memory_vm_eval used_memory_vm_functions
      used_memory_vm_total used_memory_vm_total_human=0B mem_not_counted_for_evict mem_cluster_links
      active_defrag_running lazyfree_pending_objects lazyfreed_objects`,
    'redis-7.4 valkey-8': 'allocator_muzzy mem_overhead_db_hashtable_rehashing',
    'redis-8.0': 'mem_replica_full_sync_buffer',
    'redis-8.4': `mem_cluster_slot_migration_output_buffer mem_cluster_slot_migration_input_buffer
      mem_cluster_slot_migration_input_buffer_peak`,
    'redis-8.8': 'mem_clients_normal_shared mem_clients_normal_unshared',
    'valkey-9': 'mem_replicas_repl_buffer mem_cluster_slot_import mem_cluster_slot_export',
  },
  persistence: {
    'redis-7.0': `loading async_loading current_cow_peak current_cow_size current_cow_size_age current_fork_perc=0.00
      current_save_keys_processed current_save_keys_total rdb_changes_since_last_save rdb_bgsave_in_progress
      rdb_last_save_time rdb_last_bgsave_status=ok rdb_last_bgsave_time_sec=-1 rdb_current_bgsave_time_sec=-1 rdb_saves
      rdb_last_cow_size rdb_last_load_keys_expired rdb_last_load_keys_loaded aof_enabled aof_rewrite_in_progress
      aof_rewrite_scheduled aof_last_rewrite_time_sec=-1 aof_current_rewrite_time_sec=-1 aof_last_bgrewrite_status=ok
      aof_rewrites aof_rewrites_consecutive_failures aof_last_write_status=ok aof_last_cow_size
      module_fork_in_progress module_fork_last_cow_size`,
    'redis-8.4': 'rdb_saves_consecutive_failures',
    'valkey-9': 'slot_migration_fork_in_progress',
  },
  stats: {
    'redis-7.0': `total_net_repl_input_bytes total_net_repl_output_bytes sync_full sync_partial_ok sync_partial_err
      expired_stale_perc=0.00 expired_time_cap_reached_count expire_cycle_cpu_milliseconds evicted_clients
      total_eviction_exceeded_time current_eviction_exceeded_time latest_fork_usec total_forks migrate_cached_sockets
      slave_expires_tracked_keys active_defrag_hits active_defrag_misses active_defrag_key_hits
      active_defrag_key_misses total_active_defrag_time current_active_defrag_time unexpected_error_replies
      dump_payload_sanitizations io_threaded_reads_processed io_threaded_writes_processed reply_buffer_shrinks
      reply_buffer_expands`,
    'redis-7.2': `eventloop_cycles eventloop_duration_sum eventloop_duration_cmd_sum
      instantaneous_eventloop_cycles_per_sec instantaneous_eventloop_duration_usec`,
    'redis-8.2 valkey-8': 'io_threaded_total_prefetch_batches io_threaded_total_prefetch_entries',
    'redis-8.6 valkey-9': 'acl_access_denied_tls_cert',
    'redis-8.8': `eventloop_cycles_with_clients_processing
      total_client_processing_events avg_pipeline_length_sum avg_pipeline_length_cnt avg_pipeline_length=0.00`,
    'valkey-8': 'io_threaded_freed_objects io_threaded_accept_processed io_threaded_poll_processed',
    'valkey-9': `total_net_cluster_slot_import_bytes total_net_cluster_slot_export_bytes
      expired_keys_with_volatile_items_stale_perc=0.00 acl_access_denied_db`,
  },
  replication: {
    'redis-7.0': 'role=master',
    'valkey-8': 'replicas_waiting_psync',
  },
  cpu: {
    'redis-7.0': `used_cpu_sys=0.000000 used_cpu_user=0.000000 used_cpu_sys_children=0.000000
      used_cpu_user_children=0.000000 used_cpu_sys_main_thread=0.000000 used_cpu_user_main_thread=0.000000`,
    'valkey-9': 'used_active_time_main_thread=0.000000',
  },
};

function fieldsOfLists(compat: Compat, lists: Partial<Record<Since, string>>): InfoFields {
  const words = Object.entries(lists).flatMap(([since, list]) => (compat.has(since as Since) ? list.split(/\s+/) : []));
  return Object.fromEntries(words.map((word) => (word.includes('=') ? word.split('=') : [word, 0])));
}

export const defaultFields = (compat: Compat, section: InfoSection): InfoFields =>
  fieldsOfLists(compat, DEFAULTS[section] ?? {});
