import { type Bytes, bytesFromText, lowerAscii } from '../support/bytes.js';
import { reject, SettingError } from './kinds.js';
import { SETTINGS, type Setting } from './table.js';

export type { Address, OutputLimit, SavePoint, ShutdownOption } from './special-kinds.js';

export type SettingName = keyof typeof SETTINGS;

/** The value of each setting, under its name in redis.conf. */
export type Settings = { [Name in SettingName]: (typeof SETTINGS)[Name]['initial'] } & {
  /** The `user` lines of the config file: each is a name followed by its rules. */
  users: readonly (readonly Bytes[])[];
};

/** Settings as a program gives them: `{ maxmemory: '100mb', appendonly: false, databases: 4 }`. */
export type SettingOptions = Readonly<Record<string, string | number | boolean | undefined>>;

export const SETTING_NAMES = Object.keys(SETTINGS) as readonly SettingName[];

export const settingOf = (name: SettingName): Setting => SETTINGS[name];

const DEFAULTS = Object.fromEntries([
  ...SETTING_NAMES.map((name) => [name, settingOf(name).initial]),
  ['users', []],
]) as Settings;

/** The defaults of the `atomis` command, which keeps its data in the current folder. */
export const defaultSettings = (): Settings => ({ ...DEFAULTS });

/** The defaults of an instance that has no files. */
export const inMemorySettings = (): Settings => ({ ...DEFAULTS, dir: '', appendonly: false, save: [] });

/** Takes a name or an alias, in any letter case. */
export function findSetting(spelling: Bytes): SettingName | undefined {
  const wanted = lowerAscii(spelling);
  if (Object.hasOwn(SETTINGS, wanted)) return wanted as SettingName;
  return SETTING_NAMES.find((name) => settingOf(name).alias === wanted);
}

export const printSetting = (settings: Settings, name: SettingName): Bytes =>
  settingOf(name).kind.print(settings[name]);

export const isDefault = (settings: Settings, name: SettingName): boolean =>
  printSetting(settings, name) === printSetting(DEFAULTS, name);

/** Throws a `SettingError`, and then has changed nothing. The words of a list may come as one argument. */
export function assignSetting(settings: Settings, name: SettingName, words: readonly Bytes[]): void {
  const { kind, initial, refusal } = settingOf(name);
  if (kind.isList ? words.length === 0 : words.length !== 1) reject('wrong number of arguments');
  const value = kind.parse(kind.isList && words.length === 1 ? words[0].trim().split(/ +/) : words, settings[name]);
  if (refusal !== undefined && value !== initial) reject(`only '${kind.print(initial)}' is supported: ${refusal}`);
  (settings as Record<SettingName, unknown>)[name] = value;
}

/** Changes `settings` and gives them back. An error names the setting, and never repeats a value. */
export function applyOptions(settings: Settings, options: SettingOptions): Settings {
  for (const [spelling, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const name = findSetting(spelling);
    if (name === undefined) throw new Error(`Unknown setting '${spelling}'. Names are those of redis.conf.`);
    try {
      assignSetting(settings, name, [wordOf(value)]);
    } catch (thrown) {
      throw thrown instanceof SettingError ? new Error(`Bad setting '${spelling}': ${thrown.message}`) : thrown;
    }
  }
  return settings;
}

function wordOf(value: unknown): Bytes {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'string' || typeof value === 'number') return bytesFromText(String(value));
  return reject('the value must be a string, a number or a boolean');
}
