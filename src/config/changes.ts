import type { Engine } from '../engine/engine.js';
import { Feature } from '../engine/feature.js';
import { isDefault, type SettingName, settingOf } from './settings.js';

/** Applies the settings that concern sockets. That takes time, so CONFIG SET waits for it. */
export interface SocketSettings {
  concerns(name: SettingName): boolean;
  /** Rejects with the reason. It is then called again, with the old values back in place. */
  apply(): Promise<void>;
}

export const socketSettings = new Feature<SocketSettings | undefined>(() => undefined);

const namedInLog = new Feature(() => new Set<SettingName>());

/** Names, once each, the settings that were given a value of their own although they change nothing here. */
export function logIgnoredSettings(engine: Engine, names: Iterable<SettingName>): void {
  const named = namedInLog.of(engine);
  const fresh = [...names].filter(
    (name) => settingOf(name).isIgnored && !named.has(name) && !isDefault(engine.settings, name),
  );
  for (const name of fresh) named.add(name);
  if (fresh.length > 0) engine.log('notice', `These settings have no effect in Atomis: ${fresh.join(', ')}.`);
}
