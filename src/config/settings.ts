import { splitArguments } from '../protocol/split-arguments.js';
import { type Bytes, bytesFromText, lowerAscii } from '../support/bytes.js';
import { reject, SettingError } from './kinds.js';
import { RELEASE_NAMES, type Release, releaseHas } from './releases.js';
import type { Setting } from './setting.js';
import { SETTINGS } from './table.js';

export type { Address, OutputLimit, SavePoint, ShutdownOption } from './special-kinds.js';

export type SettingName = keyof typeof SETTINGS;

/** The value of each setting, under its name in redis.conf. */
export type Settings = { [Name in SettingName]: (typeof SETTINGS)[Name]['initial'] } & {
  /** The `user` lines of the config file: each is a name followed by its rules. */
  users: readonly (readonly Bytes[])[];
  renames: readonly Rename[];
};

/** A `rename-command` line. An empty new name takes the command away. */
export type Rename = readonly [name: Bytes, newName: Bytes];

/** Settings as a program gives them: `{ maxmemory: '100mb', appendonly: false, databases: 4 }`. */
export type SettingOptions = Readonly<Record<string, string | number | boolean | undefined>>;

export const SETTING_NAMES = Object.keys(SETTINGS) as readonly SettingName[];

/** As `release` declares it, or else as its first server did. */
export function settingOf(name: SettingName, release?: Release): Setting {
  const setting: Setting = SETTINGS[name];
  if (release === undefined || setting.revisions === undefined) return setting;
  const revisions = setting.revisions.filter(({ since }) => releaseHas(release, since));
  return Object.assign({}, setting, ...revisions, { since: setting.since });
}

export function isKnownTo(release: Release, name: SettingName): boolean {
  const { since = 'redis-7.0', until } = settingOf(name);
  return releaseHas(release, since) && !(until !== undefined && releaseHas(release, until));
}

const WITH_LATER_DEFAULT = SETTING_NAMES.filter((name) =>
  settingOf(name).revisions?.some((later) => 'initial' in later),
);

/** Gives the settings that nobody chose the defaults of the server that `compat` names. */
export function adoptServerDefaults(settings: Settings, chosen: ReadonlySet<SettingName>): void {
  for (const name of WITH_LATER_DEFAULT) {
    if (!chosen.has(name)) Object.assign(settings, { [name]: settingOf(name, settings.compat).initial });
  }
}

const DEFAULTS = Object.fromEntries([
  ...SETTING_NAMES.map((name) => [name, settingOf(name).initial]),
  ['users', []],
  ['renames', []],
]) as Settings;

/** The defaults of the `atomis` command, which keeps its data in the current folder. */
export const defaultSettings = (): Settings => ({ ...DEFAULTS });

/** The defaults of an instance that has no files. */
export const inMemorySettings = (): Settings => ({ ...DEFAULTS, dir: '', appendonly: false, save: [] });

/** Takes a name or an alias, in any letter case: one that `release` knows, or else any server. */
export function findSetting(spelling: Bytes, release?: Release): SettingName | undefined {
  const wanted = lowerAscii(spelling);
  const hasAlias = (name: SettingName): boolean => {
    const { alias, revisions } = settingOf(name, release);
    return alias === wanted || (release === undefined && revisions?.some((later) => later.alias === wanted) === true);
  };
  const found = Object.hasOwn(SETTINGS, wanted) ? (wanted as SettingName) : SETTING_NAMES.find(hasAlias);
  return found === undefined || release === undefined || isKnownTo(release, found) ? found : undefined;
}

export const printSetting = (settings: Settings, name: SettingName): Bytes =>
  settingOf(name).kind.print(settings[name]);

export function isDefault(settings: Settings, name: SettingName): boolean {
  const { kind, initial } = settingOf(name, settings.compat);
  return settings[name] === initial || printSetting(settings, name) === kind.print(initial);
}

/** Throws a `SettingError`, and then has changed nothing. The words of a list may come as one argument. */
export function assignSetting(
  settings: Settings,
  name: SettingName,
  words: readonly Bytes[],
  release = settings.compat,
): void {
  const { kind, initial, refusal } = settingOf(name, release);
  if (kind.isList ? words.length === 0 : words.length !== 1) reject('wrong number of arguments');
  const value = kind.parse(kind.isList && words.length === 1 ? words[0].trim().split(/ +/) : words, settings[name]);
  if (refusal !== undefined && value !== initial) reject(`only '${kind.print(initial)}' is supported: ${refusal}`);
  (settings as Record<SettingName, unknown>)[name] = value;
}

/** At the start, a value is good if any server takes it, so that each one's file starts whatever `compat` says. */
export function assignAtStart(settings: Settings, name: SettingName, words: readonly Bytes[]): void {
  let firstFault: unknown;
  for (const release of [settings.compat, ...RELEASE_NAMES]) {
    try {
      assignSetting(settings, name, words, release);
      return;
    } catch (thrown) {
      firstFault ??= thrown;
    }
  }
  throw firstFault;
}

/** Takes pairs of a command and its new name. */
export function addRenames(settings: Settings, words: readonly Bytes[]): void {
  if (words.length === 0 || words.length % 2 !== 0) reject('give a command and its new name, or "" to take it away');
  for (let at = 0; at < words.length; at += 2) settings.renames = [...settings.renames, [words[at], words[at + 1]]];
}

/** Changes `settings` and gives them back. An error names the setting, and never repeats a value. */
export function applyOptions(settings: Settings, options: SettingOptions): Settings {
  const chosen = new Set<SettingName>();
  for (const [spelling, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const name = findSetting(spelling);
    if (name === undefined && spelling !== 'rename-command') {
      throw new Error(`Unknown setting '${spelling}'. Names are those of redis.conf.`);
    }
    try {
      if (name === undefined) addRenames(settings, splitArguments(wordOf(value)) ?? reject('unbalanced quotes'));
      else assignAtStart(settings, name, [wordOf(value)]);
    } catch (thrown) {
      throw thrown instanceof SettingError ? new Error(`Bad setting '${spelling}': ${thrown.message}`) : thrown;
    }
    if (name !== undefined) chosen.add(name);
  }
  if (chosen.has('compat')) adoptServerDefaults(settings, chosen);
  return settings;
}

function wordOf(value: unknown): Bytes {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'string' || typeof value === 'number') return bytesFromText(String(value));
  return reject('the value must be a string, a number or a boolean');
}
