import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { linesOf, wordsOfLine } from '../config/file.js';
import { reject, SettingError } from '../config/kinds.js';
import {
  addRenames,
  adoptServerDefaults,
  assignAtStart,
  assignSetting,
  defaultSettings,
  findSetting,
  type SettingName,
  type Settings,
} from '../config/settings.js';
import { type Bytes, bytesFromText, bytesToText, lowerAscii } from '../support/bytes.js';
import { matchesGlob } from '../support/glob.js';

/** What the command was asked to run. */
export interface Configuration {
  readonly settings: Settings;
  /** Absolute. */
  readonly configPath: string | undefined;
}

const STANDARD_INPUT = 0;
const MAX_INCLUDE_DEPTH = 16;
/** Redis or Valkey still accepts these, and does nothing with them. */
const RETIRED_DIRECTIVES = ['list-max-ziplist-entries', 'list-max-ziplist-value', 'lua-replicate-commands'];
const REFUSED_DIRECTIVES = new Map([
  ['loadmodule', 'modules are not supported'],
  ['sentinel', 'Atomis is no Sentinel; run redis-sentinel beside it'],
]);

/** Without its byte-order mark. */
export const readConfigFile = (file: string | number): Bytes =>
  readFileSync(file, 'latin1').replace(/^\xef\xbb\xbf/, '');

function filesMatching(pattern: string): string[] {
  const [folder, name] = [dirname(pattern), bytesFromText(basename(pattern))];
  if (!/[*?[]/.test(name)) return [pattern];
  const isMatch = (entry: string): boolean => !entry.startsWith('.') && matchesGlob(name, bytesFromText(entry));
  return readdirSync(folder)
    .filter(isMatch)
    .sort()
    .map((entry) => join(folder, entry));
}

/** Applies directives in order. A failure says where it is, and never repeats a value, which may be a password. */
class Reader {
  readonly settings = defaultSettings();
  readonly chosen = new Set<SettingName>();
  private hasSavePoints = false;
  private depth = 0;

  constructor() {
    this.settings.dir = process.cwd();
  }

  readFile(path: string | typeof STANDARD_INPUT): void {
    const place = path === STANDARD_INPUT ? 'standard input' : path;
    let text: Bytes;
    try {
      text = readConfigFile(path);
    } catch (thrown) {
      throw new Error(`Cannot read the config file ${place}: ${(thrown as Error).message}`);
    }
    if (text.includes('\0')) throw new Error(`${place} has zero bytes in it. If it is UTF-16, save it as UTF-8.`);
    for (const [index, line] of linesOf(text).entries()) {
      const words = wordsOfLine(line);
      if (words === undefined) throw new Error(`${place}, line ${index + 1}: unbalanced quotes`);
      if (words.length > 0) this.applyAt(`${place}, line ${index + 1}`, words);
    }
  }

  applyAt(place: string, [directive, ...words]: Bytes[]): void {
    try {
      this.apply(lowerAscii(directive), words);
    } catch (thrown) {
      // What follows the name in `requirepass=secret` is not shown.
      const name = bytesToText(directive).replace(/([=:]).+/, '$1...');
      const hasComment = thrown instanceof SettingError && words.some((word) => word.startsWith('#'));
      const hint = hasComment ? ' (a comment needs a line of its own)' : '';
      throw new Error(`${place}: '${name}': ${(thrown as Error).message}${hint}`);
    }
  }

  private apply(directive: Bytes, words: Bytes[]): void {
    const { settings } = this;
    const name = findSetting(directive);
    if (name !== undefined) this.chosen.add(name);
    if (name === 'save') this.addSavePoints(words);
    else if (name === 'dir') this.enterFolder(words);
    else if (name !== undefined) assignAtStart(settings, name, words);
    else if (directive === 'rename-command') addRenames(settings, words.length === 2 ? words : []);
    else if (directive === 'include') this.include(words);
    else if (directive === 'user')
      settings.users = [...settings.users, words.length > 0 ? words : reject('a name is missing')];
    else if (!RETIRED_DIRECTIVES.includes(directive)) reject(REFUSED_DIRECTIVES.get(directive) ?? 'unknown setting');
  }

  /** The first replaces the defaults, later ones add to it, and an empty one clears all. */
  private addSavePoints(words: Bytes[]): void {
    const { settings } = this;
    const earlier = this.hasSavePoints ? settings.save : [];
    assignSetting(settings, 'save', words.length > 0 ? words : ['']);
    if (settings.save.length > 0) settings.save = [...earlier, ...settings.save];
    this.hasSavePoints = true;
  }

  private enterFolder(words: Bytes[]): void {
    if (words[0] === '') reject('a folder is missing');
    this.settings.dir = this.pathOf(words);
    const entry = statSync(this.settings.dir, { throwIfNoEntry: false });
    if (!entry?.isDirectory()) reject(`${this.settings.dir} ${entry ? 'is not a folder' : 'does not exist'}`);
  }

  private include(words: Bytes[]): void {
    if (++this.depth > MAX_INCLUDE_DEPTH) reject(`files include each other more than ${MAX_INCLUDE_DEPTH} deep`);
    for (const path of filesMatching(this.pathOf(words))) this.readFile(path);
    this.depth--;
  }

  /** As in Redis, a relative path starts from the `dir` that is in force. */
  private pathOf(words: Bytes[]): string {
    return words.length === 1 ? resolve(this.settings.dir, bytesToText(words[0])) : reject('wrong number of arguments');
  }
}

/** Each `--name` with the words that follow it. `--name=value` and `"--name value"` mean the same. */
function directivesOf(flags: readonly Bytes[]): Bytes[][] {
  const directives: Bytes[][] = [];
  for (const flag of flags) {
    const current = directives.at(-1);
    // The word after a name is its value even if it starts with dashes, except that `--save` may stand alone.
    const awaitsValue = current?.length === 1 && lowerAscii(current[0]) !== 'save';
    if (flag.startsWith('--') && !awaitsValue) {
      const joined = /^--([\w-]+)=(.*)$/s.exec(flag);
      const words = joined ? joined.slice(1) : wordsOfLine(flag.slice(2));
      directives.push(words?.length ? words : ['']);
    } else if (current) current.push(flag);
    else throw new Error(`Unexpected argument '${bytesToText(flag)}'. Settings are given as --name value; see --help.`);
  }
  return directives;
}

/** Reads what redis-server takes: an optional config file (`-` is standard input), then flags, which win. */
export function readConfiguration(argv: readonly string[]): Configuration {
  const reader = new Reader();
  const [first = '--'] = argv;
  const configPath = first.startsWith('-') ? undefined : resolve(first);
  const hasFile = configPath !== undefined || first === '-';
  if (hasFile) reader.readFile(configPath ?? STANDARD_INPUT);
  for (const words of directivesOf(argv.slice(hasFile ? 1 : 0).map(bytesFromText)))
    reader.applyAt('Command line', words);
  adoptServerDefaults(reader.settings, reader.chosen);
  return { settings: reader.settings, configPath };
}
