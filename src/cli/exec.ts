import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { WiredEngine } from '../create-engine.js';
import { type ClusterSize, closeNodes } from '../node/instance/cluster.js';
import { Coverage } from '../node/instance/coverage.js';
import { runChild } from './child.js';
import { EXIT_FINDING, UsageError } from './subcommand.js';
import { openThrowawayCluster } from './throwaway-cluster.js';
import { openThrowawayServer, throwawaySettings } from './throwaway-server.js';

/** Takes a flag of `exec` itself out of the server's flags. */
function takeSwitch(flags: string[], name: string): boolean {
  const position = flags.indexOf(name);
  if (position >= 0) flags.splice(position, 1);
  return position >= 0;
}

/** The same for a flag with a value, which is empty if it is missing. */
function takeValue(flags: string[], name: string): string | undefined {
  const position = flags.findIndex((flag) => flag === name || flag.startsWith(`${name}=`));
  if (position < 0) return undefined;
  const [flag] = flags.splice(position, 1);
  return flag === name ? (flags.splice(position, 1)[0] ?? '') : flag.slice(name.length + 1);
}

function takeClusterSize(flags: string[]): ClusterSize | undefined {
  const [primaries, replicas] = ['--cluster', '--cluster-replicas'].map((name) => takeValue(flags, name));
  if (primaries === undefined && replicas === undefined) return undefined;
  if (primaries === undefined) throw new UsageError('--cluster-replicas needs --cluster.');
  const countOf = (text: string): number => (/^\d+$/.test(text) ? Number(text) : Number.NaN);
  return { primaries: countOf(primaries), replicas: countOf(replicas ?? '0') };
}

/** Takes `--coverage FILE` out of the server's flags, and empties the file, so that a bad path shows before the run. */
function takeCoverageFile(flags: string[]): string | undefined {
  const path = takeValue(flags, '--coverage');
  if (path === undefined) return undefined;
  if (!path || path.startsWith('--') || /\.lua$/i.test(path)) {
    throw new UsageError('Give --coverage the file to write the report to, such as lcov.info.');
  }
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, '');
  } catch (thrown) {
    throw new UsageError(`Cannot write the coverage to ${path}: ${(thrown as Error).message}`);
  }
  return path;
}

/** Gives the function that writes the report. */
function cover(engines: WiredEngine[], path: string): () => void {
  const coverage = new Coverage();
  for (const engine of engines) coverage.watch(engine);
  return () => {
    // The command may have cleaned the folder away.
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, coverage.lcov());
    process.stderr.write(coverage.summary());
  };
}

/** Gives the function that reports, and tells whether anything was found. */
function consult(engines: WiredEngine[]): () => boolean {
  // While anybody listens, the doctor checks every transaction and script, and not only a sample.
  for (const { doctor } of engines) doctor.found.listen(() => {});
  return () => {
    const ailing = engines.filter(({ doctor }) => doctor.findings().length > 0);
    for (const { doctor } of ailing.length > 0 ? ailing : [engines[0]]) {
      console.error(`atomis doctor: ${doctor.report(true).trimEnd()}`);
    }
    return ailing.length > 0;
  };
}

/** Runs a command beside a server, or a cluster, of its own. */
export async function exec(argv: string[]): Promise<number> {
  const divider = argv.indexOf('--');
  if (divider < 0 || !argv[divider + 1]) throw new UsageError('Give the command to run after --.');
  const flags = argv.slice(0, divider);
  const wantsDoctor = takeSwitch(flags, '--doctor');
  const coverageFile = takeCoverageFile(flags);
  const size = takeClusterSize(flags);
  const settings = throwawaySettings(flags);
  const servers = size ? await openThrowawayCluster(settings, size) : [await openThrowawayServer(settings)];
  const engines = servers.map(({ instance }) => instance.engine);
  try {
    const report = wantsDoctor ? consult(engines) : undefined;
    const writeCoverage = coverageFile === undefined ? undefined : cover(engines, coverageFile);
    const status = await runChild(argv.slice(divider + 1), servers[0].variables);
    writeCoverage?.();
    const hasFindings = report?.();
    return status || (hasFindings ? EXIT_FINDING : 0);
  } finally {
    await (size ? closeNodes(engines) : servers[0].instance.close());
  }
}
