import { rewriteConfig } from '../../config/file.js';
import type { Release } from '../../config/releases.js';
import {
  assignSetting,
  findSetting,
  isKnownTo,
  printSetting,
  SETTING_NAMES,
  type SettingName,
  type Settings,
  settingOf,
} from '../../config/settings.js';
import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Outcome } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { excerpt, SYNTAX_ERROR } from '../../engine/errors.js';
import type { SocketsPort } from '../../engine/ports.js';
import { Stats } from '../../engine/stats.js';
import { type ErrorReply, error, map, OK, type Reply } from '../../protocol/reply.js';
import { type Bytes, bytesFromText, lowerAscii } from '../../support/bytes.js';
import { matchesGlob } from '../../support/glob.js';
import { helpSubcommand } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';
import { REDACTED } from '../kit/redaction.js';
import { ON_ALL_NODES } from '../kit/tips.js';

const FLAGS = 'admin noscript loading stale';
const SOCKET_FAILURES: Partial<Record<SettingName, string>> = {
  port: 'Unable to listen on this port.',
  bind: 'Failed to bind to specified addresses.',
};

const failure = (spelling: Bytes, reason: Bytes): ErrorReply =>
  error(`CONFIG SET failed (possibly related to argument '${spelling}') - ${reason}`);

const reasonOf = (thrown: unknown): Bytes => bytesFromText((thrown as Error).message);

/** The names and aliases that a pattern stands for. A plain name is answered as it was spelled. */
function spellingsMatching(pattern: Bytes, release: Release): Bytes[] {
  if (!/[*?[]/.test(pattern)) return findSetting(pattern, release) === undefined ? [] : [pattern];
  return SETTING_NAMES.flatMap((name) => {
    const { alias, isHidden } = settingOf(name, release);
    return isHidden || !isKnownTo(release, name) ? [] : alias ? [name, alias] : [name];
  }).filter((spelling) => matchesGlob(pattern, spelling, true));
}

function get({ engine }: Client, args: Bytes[]): Reply {
  const found = new Map<Bytes, Bytes[]>();
  for (const spelling of args.slice(2).flatMap((pattern) => spellingsMatching(pattern, engine.settings.compat))) {
    if (found.has(lowerAscii(spelling))) continue;
    found.set(lowerAscii(spelling), [spelling, printSetting(engine.settings, findSetting(spelling)!)]);
  }
  return map([...found.values()].flat());
}

function settableName(client: Client, spelling: Bytes): SettingName {
  const { compat } = client.engine.settings;
  const name = findSetting(spelling, compat);
  if (name === undefined) throw error(`Unknown option or number of arguments for CONFIG SET - '${excerpt(spelling)}'`);
  const { isImmutable, isProtected } = settingOf(name, compat);
  const permission = client.engine.settings['enable-protected-configs'];
  if (isImmutable) throw failure(spelling, "can't set immutable config");
  if (isProtected && permission !== 'yes' && !(permission === 'local' && client.link.isLocal)) {
    throw failure(spelling, "can't set protected config");
  }
  return name;
}

/** Checks every name and then every value, and changes nothing. */
function requestedValues(client: Client, args: Bytes[]): Partial<Settings> {
  if (args.length % 2 !== 0) throw SYNTAX_ERROR;
  const requests = new Map<Bytes, [SettingName, Bytes]>();
  for (let at = 2; at < args.length; at += 2) {
    const name = settableName(client, args[at]);
    if (requests.has(lowerAscii(args[at]))) throw failure(args[at], 'duplicate parameter');
    requests.set(lowerAscii(args[at]), [name, args[at + 1]]);
  }
  const draft = { ...client.engine.settings };
  for (const [spelling, [name, value]] of requests) {
    try {
      assignSetting(draft, name, [value]);
    } catch (thrown) {
      throw failure(spelling, reasonOf(thrown));
    }
  }
  return pick(
    draft,
    [...requests.values()].map(([name]) => name),
  );
}

const pick = (settings: Settings, names: SettingName[]): Partial<Settings> =>
  Object.fromEntries(names.map((name) => [name, settings[name]]));

function install(engine: Engine, values: Partial<Settings>): void {
  Object.assign(engine.settings, values);
  engine.settingsChanged.emit(new Set(Object.keys(values) as SettingName[]));
}

function set(client: Client, args: Bytes[]): Outcome {
  const { engine } = client;
  const values = requestedValues(client, args);
  const names = Object.keys(values) as SettingName[];
  const before = pick(engine.settings, names);
  const { sockets } = engine.ports;
  const isChanged = (name: SettingName): boolean =>
    printSetting(values as Settings, name) !== printSetting(engine.settings, name);
  const socketName =
    sockets &&
    names.find((name) => name.startsWith('tls-') || ((name === 'port' || name === 'bind') && isChanged(name)));
  if (socketName !== undefined && !client.canBlock) return failure(socketName, "can't be set inside a transaction");
  try {
    install(engine, values);
  } catch (thrown) {
    install(engine, before);
    return failure(names[0], reasonOf(thrown));
  }
  partsOf(client).ignoredSettings.logAmong(names);
  return socketName === undefined ? OK : awaitSockets(client, sockets!, socketName, before);
}

function awaitSockets(client: Client, sockets: SocketsPort, name: SettingName, before: Partial<Settings>): Outcome {
  const { engine } = client;
  const undo = async (thrown: unknown): Promise<Reply> => {
    install(engine, before);
    await sockets.applySettings();
    return failure(name, `${SOCKET_FAILURES[name] ?? 'Unable to update TLS configuration.'} ${reasonOf(thrown)}`);
  };
  const reply = sockets
    .applySettings()
    .then(() => OK, undo)
    .catch((thrown) => engine.dispatcher.replyToThrown(thrown));
  const onUnblock = (): Reply => failure(name, 'unblocked before the outcome was known');
  return engine.blocking.blockDuring(client, () => reply, onUnblock);
}

function rewrite(client: Client): Reply {
  const { engine } = client;
  const file = engine.ports.configFile;
  if (file === undefined) return error('The server is running without a config file');
  try {
    const lines = engine.settings.aclfile === '' ? partsOf(client).access.describeAll() : [];
    const users = lines.map((line) => line.split(' ').slice(1));
    file.edit((text) => rewriteConfig(text, { ...engine.settings, users }, file.settingsAtStart));
    return OK;
  } catch (thrown) {
    return error(`Rewriting config file: ${reasonOf(thrown)}`);
  }
}

function redactSecrets(args: readonly Bytes[]): Bytes[] {
  return args.map((arg, index) => {
    const name = index > 2 && index % 2 === 1 ? findSetting(args[index - 1]) : undefined;
    return name !== undefined && settingOf(name).isSecret ? REDACTED : arg;
  });
}

export const configCommand: CommandDeclaration = {
  name: 'config',
  arity: -2,
  subcommands: [
    { name: 'get', arity: -3, flags: `${FLAGS} undoable`, run: get },
    {
      name: 'set',
      arity: -4,
      flags: FLAGS,
      tips: 'request_policy:all_nodes response_policy:all_succeeded',
      redact: redactSecrets,
      run: set,
    },
    {
      name: 'resetstat',
      revisions: ON_ALL_NODES,
      arity: 2,
      flags: FLAGS,
      run({ engine, command }) {
        engine.stats = new Stats(engine.commands.size);
        // This call was counted in the old figures, but ends in the new ones.
        engine.stats.calls[command!.id]++;
        return OK;
      },
    },
    { name: 'rewrite', arity: 2, revisions: ON_ALL_NODES, flags: FLAGS, run: rewrite },
    helpSubcommand('config', [
      ['GET <pattern> [<pattern> ...]', 'Show the settings whose names match a glob pattern.'],
      ['SET <name> <value> [<name> <value> ...]', 'Change settings: all of them, or none.'],
      ['RESETSTAT', 'Start the counters of INFO from zero.'],
      ['REWRITE', 'Write the current settings to the config file.'],
    ]),
  ],
};
