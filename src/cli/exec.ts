import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { WiredEngine } from '../create-engine.js';
import type { Doctor } from '../features/doctor/doctor.js';
import { Coverage } from '../node/instance/coverage.js';
import { runChild } from './child.js';
import { EXIT_FINDING, UsageError } from './subcommand.js';
import { openThrowawayServer, throwawaySettings } from './throwaway-server.js';

/** Takes a flag of `exec` itself out of the server's flags. */
function takeSwitch(flags: string[], name: string): boolean {
  const position = flags.indexOf(name);
  if (position >= 0) flags.splice(position, 1);
  return position >= 0;
}

/** Takes `--coverage FILE` out of the server's flags, and empties the file, so that a bad path shows before the run. */
function takeCoverageFile(flags: string[]): string | undefined {
  const position = flags.findIndex((flag) => /^--coverage($|=)/.test(flag));
  if (position < 0) return undefined;
  const [flag] = flags.splice(position, 1);
  const path = flag.includes('=') ? flag.slice('--coverage='.length) : flags.splice(position, 1)[0];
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
function cover(engine: WiredEngine, path: string): () => void {
  const coverage = new Coverage();
  coverage.watch(engine);
  return () => {
    // The command may have cleaned the folder away.
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, coverage.lcov());
    process.stderr.write(coverage.summary());
  };
}

/** Gives the function that reports, and tells whether anything was found. */
function consult(doctor: Doctor): () => boolean {
  // While anybody listens, the doctor checks every transaction and script, and not only a sample.
  doctor.found.listen(() => {});
  return () => {
    console.error(`atomis doctor: ${doctor.report(true).trimEnd()}`);
    return doctor.findings().length > 0;
  };
}

/** Runs a command beside a server of its own. */
export async function exec(argv: string[]): Promise<number> {
  const divider = argv.indexOf('--');
  if (divider < 0 || !argv[divider + 1]) throw new UsageError('Give the command to run after --.');
  const flags = argv.slice(0, divider);
  const wantsDoctor = takeSwitch(flags, '--doctor');
  const coverageFile = takeCoverageFile(flags);
  const { instance, variables } = await openThrowawayServer(throwawaySettings(flags));
  try {
    const report = wantsDoctor ? consult(instance.engine.doctor) : undefined;
    const writeCoverage = coverageFile === undefined ? undefined : cover(instance.engine, coverageFile);
    const status = await runChild(argv.slice(divider + 1), variables);
    writeCoverage?.();
    const hasFindings = report?.();
    return status || (hasFindings ? EXIT_FINDING : 0);
  } finally {
    await instance.close();
  }
}
