import type { Engine } from '../../engine/engine.js';
import type { InfoFields } from '../../engine/ports.js';
import type { Reply } from '../../protocol/reply.js';
import { bytesFromText } from '../../support/bytes.js';
import type { Follower, FollowerHost } from './follower.js';
import { needsReplicas } from './guard.js';
import type { History } from './history.js';
import type { Replica } from './replica.js';
import { secondsSince } from './timing.js';
import type { Transfer } from './transfer.js';

const offsetOf = (replica: Replica): number => Math.max(0, replica.acknowledgedOffset);

function transferFields({ size, announcedBytes }: Transfer, silentSeconds: number): InfoFields {
  return {
    master_sync_total_bytes: announcedBytes,
    master_sync_read_bytes: size,
    master_sync_left_bytes: announcedBytes - size,
    master_sync_perc: (announcedBytes > 0 ? (size * 100) / announcedBytes : 0).toFixed(2),
    master_sync_last_io_seconds_ago: silentSeconds,
  };
}

function followerFields(engine: Engine, { offset }: History, follower: Follower): InfoFields {
  const { settings } = engine;
  const { address, state, socket, transfer, link, lostAtMs, lastFailure } = follower;
  const isUp = state === 'connected';
  const silentSeconds = socket === undefined ? -1 : secondsSince(engine, socket.lastReadAtMs);
  const downSeconds = lostAtMs === undefined ? -1 : secondsSince(engine, lostAtMs);
  return {
    master_host: bytesFromText(address.host).replace(/[\r\n]/g, ' '),
    master_port: address.port,
    master_link_status: isUp ? 'up' : 'down',
    master_last_io_seconds_ago: isUp ? silentSeconds : -1,
    master_sync_in_progress: state === 'sync',
    slave_read_repl_offset: offset + (link?.inputBytes ?? 0),
    slave_repl_offset: offset,
    ...(transfer && transferFields(transfer, silentSeconds)),
    master_link_down_since_seconds: isUp ? undefined : downSeconds,
    master_link_down_reason: lastFailure === '' ? undefined : bytesFromText(lastFailure),
    slave_priority: settings['replica-priority'],
    slave_read_only: settings['replica-read-only'],
    replica_announced: settings['replica-announced'],
  };
}

function replicaField(replica: Replica, index: number): [string, string] {
  const { host, port, state, lagSeconds } = replica;
  return [`slave${index}`, `ip=${host},port=${port},state=${state},offset=${offsetOf(replica)},lag=${lagSeconds}`];
}

/** The replication section of INFO, which is all that Sentinel knows of an instance. */
export function infoFields({ engine, history, replicas }: FollowerHost, follower: Follower | undefined): InfoFields {
  const { backlog, offset, parent } = history;
  return {
    role: follower === undefined ? 'master' : 'slave',
    ...(follower && followerFields(engine, history, follower)),
    connected_slaves: replicas.count,
    min_slaves_good_slaves: needsReplicas(engine) ? replicas.goodCount : undefined,
    ...Object.fromEntries(replicas.all.map(replicaField)),
    master_failover_state: 'no-failover',
    master_replid: history.id,
    master_replid2: parent.id,
    master_repl_offset: offset,
    second_repl_offset: parent.nextOffset,
    repl_backlog_active: backlog !== undefined,
    repl_backlog_size: engine.settings['repl-backlog-size'],
    repl_backlog_first_byte_offset: backlog === undefined ? 0 : offset - backlog.length + 1,
    repl_backlog_histlen: backlog?.length ?? 0,
  };
}

export function roleReply({ history, replicas }: FollowerHost, follower: Follower | undefined): Reply {
  if (follower === undefined) {
    const online = replicas.all.filter(({ isOnline }) => isOnline);
    return [
      'master',
      history.offset,
      online.map((replica) => [replica.host, `${replica.port}`, `${offsetOf(replica)}`]),
    ];
  }
  const { address, state } = follower;
  return ['slave', bytesFromText(address.host), address.port, state, state === 'connected' ? history.offset : -1];
}
