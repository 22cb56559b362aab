import type { Doctor } from '../features/doctor/doctor.js';
import { runChild } from './child.js';
import { EXIT_FINDING, UsageError } from './subcommand.js';
import { openThrowawayServer, throwawaySettings } from './throwaway-server.js';

/** Takes a flag of `exec` itself out of the server's flags. */
function takeSwitch(flags: string[], name: string): boolean {
  const position = flags.indexOf(name);
  if (position >= 0) flags.splice(position, 1);
  return position >= 0;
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
  const { instance, variables } = await openThrowawayServer(throwawaySettings(flags));
  try {
    const report = wantsDoctor ? consult(instance.engine.doctor) : undefined;
    const status = await runChild(argv.slice(divider + 1), variables);
    const hasFindings = report?.();
    return status || (hasFindings ? EXIT_FINDING : 0);
  } finally {
    await instance.close();
  }
}
