import type { Settings } from '../config/settings.js';
import type { LogLevel } from '../engine/platform.js';
import { Instance } from '../node/instance/instance.js';
import { nodePlatform } from '../node/instance/platform.js';
import { placesOf } from '../node/net/binding.js';
import { clientVariables } from '../node/net/client-variables.js';
import { readConfiguration } from './configuration.js';
import { openLog } from './log.js';
import { UsageError } from './subcommand.js';

export interface ThrowawayServer {
  readonly instance: Instance;
  /** REDIS_URL and its like. */
  readonly variables: Record<string, string>;
}

const FREE_PORT = ['--port', '0'];
const NO_FILES = ['--appendonly', 'no', '--save', ''];

/** The settings that `--name value` flags give: by default in memory, and with port 0 for any free one. */
export function throwawaySettings(flags: readonly string[]): Settings {
  if (flags.length > 0 && !flags[0].startsWith('--')) {
    throw new UsageError(`Unexpected argument '${flags[0]}'. Settings are given as --name value.`);
  }
  const hasFolder = flags.some((flag) => /^--dir($|[= ])/i.test(flag));
  let settings: Settings;
  try {
    ({ settings } = readConfiguration([...(hasFolder ? [] : NO_FILES), ...FREE_PORT, ...flags]));
  } catch (thrown) {
    throw new UsageError((thrown as Error).message);
  }
  if (settings.daemonize) throw new UsageError('This server ends with its command, so it cannot daemonize.');
  if (hasFolder) return settings;
  if (settings.appendonly || settings.save.length > 0) throw new UsageError('To keep files, give a folder with --dir.');
  settings.dir = '';
  return settings;
}

/** Standard output belongs to the command. */
function logWarnings(level: LogLevel, message: string): void {
  if (level === 'warning') console.error(`atomis: ${message}`);
}

/** A server for tests, whose clients may move its clock. */
export async function openThrowawayServer(settings: Settings): Promise<ThrowawayServer> {
  const platform = nodePlatform(settings.logfile === '' ? logWarnings : openLog(settings.logfile));
  const instance = await Instance.open(platform, settings, { listens: placesOf(settings).length > 0 });
  instance.engine.clock.obeysClients = true;
  const [{ host } = { host: '127.0.0.1' }] = placesOf({ ...settings, port: 1 }).filter(({ path }) => !path);
  const port = settings.port || (await instance.listeners.listen({ host })).port;
  return { instance, variables: clientVariables({ host, port }, settings) };
}
