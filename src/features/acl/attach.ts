import type { Client } from '../../engine/client.js';
import type { Engine } from '../../engine/engine.js';
import { type InfoFields, provideInfo } from '../../engine/info.js';
import { ClusterGuard } from '../cluster/guard.js';
import { followNotificationSetting } from '../pubsub/notifications.js';
import { PUBSUB } from '../pubsub/pubsub.js';
import { TRACKING } from '../tracking/tracking.js';
import { ACCESS } from './access-control.js';
import { DEFAULT_USER } from './user.js';
import { loadConfiguredUsers } from './user-sources.js';

function logInAsDefault(client: Client): void {
  client.userName = DEFAULT_USER;
  client.isAuthenticated = !client.engine.requiresAuth;
}

function statistics(engine: Engine): InfoFields {
  const { channels, patterns, shardChannels } = PUBSUB.of(engine);
  const { trackers, readerIdsByKey } = TRACKING.of(engine);
  let readCount = 0;
  for (let position = 0; position < readerIdsByKey.size; position++) readCount += readerIdsByKey.valueAt(position).size;
  return {
    pubsub_channels: channels.subscribers.size,
    pubsub_patterns: patterns.subscribers.size,
    pubsubshard_channels: shardChannels.subscribers.size,
    tracking_total_keys: readerIdsByKey.size,
    tracking_total_items: readCount,
    tracking_total_prefixes: new Set([...trackers.values()].flatMap(({ options }) => options.prefixes)).size,
  };
}

/** Makes an engine follow its settings for passwords, users, notifications and cluster rules. */
export function attachAccess(engine: Engine): void {
  const { settings } = engine;
  if (settings.users.length > 0) loadConfiguredUsers(engine);
  else if (settings.requirepass !== '') ACCESS.of(engine).followRequirepass();
  if (settings['cluster-enabled']) {
    if (settings.replicaof !== undefined) throw new Error('replicaof directive not allowed in cluster mode');
    engine.guards.set(new ClusterGuard(), true);
  }
  followNotificationSetting(engine);
  engine.clientOpened.listen(logInAsDefault);
  engine.clientReset.listen(logInAsDefault);
  engine.settingsChanged.listen((names) => {
    if (names.has('requirepass')) ACCESS.of(engine).followRequirepass();
    if (names.has('notify-keyspace-events')) followNotificationSetting(engine);
  });
  provideInfo(engine, 'stats', () => statistics(engine));
  provideInfo(engine, 'clients', () => ({ tracking_clients: TRACKING.of(engine).trackers.size }));
  provideInfo(engine, 'cluster', () => ({ cluster_enabled: settings['cluster-enabled'] }));
}
