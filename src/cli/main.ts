#!/usr/bin/env node
import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { isMainThread, workerData } from 'node:worker_threads';
import { DEFAULT_RELEASE, RELEASES } from '../config/releases.js';
import { ATOMIS_VERSION } from '../engine/version.js';
import { readConfiguration } from './configuration.js';
import { DAEMON_FLAG, type DaemonReport, startDaemon } from './daemon.js';
import { launch, serveHere } from './launch.js';
import { runSubcommand, SUBCOMMANDS, usageOf } from './subcommands.js';

const ENTRY = new URL(import.meta.url);

const forEachSubcommand = (line: (name: string) => string): string => Object.keys(SUBCOMMANDS).map(line).join('\n');

const HELP = `Usage: atomis [config-file] [--name value ...]
${forEachSubcommand((name) => `       ${usageOf(name)}`)}

A Redis-compatible server. It takes redis-server's config file ("-" is standard
input), and any setting of that file as a flag. Flags win over the file.

  --port 6379                TCP port; 0 turns TCP off
  --bind 127.0.0.1 -::1      addresses to listen on
  --unixsocket PATH          also listen on a Unix socket
  --dir .                    folder for the data
  --appendonly yes           log every write, before it is acknowledged
  --appendonly no --save ""  keep the data in memory only
  --compat redis-8.8         answer as redis-7.0 to redis-8.8, valkey-8 or valkey-9
  --requirepass PASSWORD     make clients authenticate
  --maxmemory 1gb            limit the data; see also --maxmemory-policy
  --replicaof HOST PORT      follow a primary

${forEachSubcommand((name) => `  ${name.padEnd(27)}${SUBCOMMANDS[name].summary}`)}

  -h, --help                 show this text
  -v, --version              show the version`;

const print = (text: string): unknown => writeSync(1, `${text}\n`);

async function runAsDaemon(): Promise<void> {
  const [configuration] = await once(process, 'message');
  // The parent leaves after the first report, so a later one has nobody to go to.
  const report = (message: DaemonReport): Promise<unknown> => new Promise((resolve) => process.send!(message, resolve));
  await launch(ENTRY, configuration, () => report({})).catch(async (thrown: Error) => {
    await report({ failure: thrown.message });
    throw thrown;
  });
}

async function main(argv: string[]): Promise<unknown> {
  if (argv[0] === DAEMON_FLAG && process.send) return runAsDaemon();
  if (Object.hasOwn(SUBCOMMANDS, argv[0])) process.exit(await runSubcommand(argv[0], argv.slice(1), ENTRY));
  if (argv[0] === '-h' || argv.includes('--help')) return print(HELP);
  if (argv[0] === '-v' || argv[0] === '--version')
    return print(`Atomis ${ATOMIS_VERSION} (Redis ${RELEASES[DEFAULT_RELEASE]})`);
  const configuration = readConfiguration(argv);
  if (!configuration.settings.daemonize) return launch(ENTRY, configuration, () => {});
  return print(`Atomis is running in the background as process ${await startDaemon(ENTRY, configuration)}.`);
}

function fail(thrown: Error): never {
  writeSync(2, `atomis: ${thrown.constructor === Error ? thrown.message : thrown.stack}\n`);
  process.exit(1);
}

// In the server's thread, a rejection becomes an error of the Worker, and so reaches `fail` too.
if (isMainThread) main(process.argv.slice(2)).then(() => process.exit(0), fail);
else void serveHere(workerData).then(() => process.exit(0));
