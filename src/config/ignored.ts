import { isDefault, type SettingName, type Settings, settingOf } from './settings.js';

/** Names, once each, the settings that were given a value of their own although they change nothing here. */
export class IgnoredSettings {
  private readonly named = new Set<SettingName>();

  constructor(
    private readonly settings: Settings,
    private readonly log: (message: string) => void,
  ) {}

  logAmong(names: readonly SettingName[]): void {
    const { named, settings } = this;
    // The first test spares each new instance the slower second one.
    const isChosen = (name: SettingName): boolean =>
      settings[name] !== settingOf(name).initial && !isDefault(settings, name);
    const fresh = names.filter((name) => settingOf(name).isIgnored && !named.has(name) && isChosen(name));
    for (const name of fresh) named.add(name);
    if (fresh.length > 0) this.log(`These settings have no effect in Atomis: ${fresh.join(', ')}.`);
  }
}
