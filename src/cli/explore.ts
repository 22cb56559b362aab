import { constants } from 'node:os';
import { parseArgs } from 'node:util';
import {
  CommandFailed,
  type ExploreOptions,
  type ExploreResult,
  explore,
  type FaultKind,
  MAX_ACTORS,
  Shell,
} from '../testing/shell/index.js';
import { SIGNALLED } from './child.js';
import { EXIT_FINDING, UsageError } from './subcommand.js';

/** Each flag that takes a number, and its option. */
const COUNTS = {
  'max-faults': 'maxFaults',
  'max-schedules': 'maxSchedules',
  'max-time-ms': 'maxTimeMs',
  'max-steps': 'maxSteps',
  'stall-ms': 'stallMs',
  samples: 'samples',
  seed: 'seed',
} as const;
const TEXT = { type: 'string', multiple: true } as const;
const FLAG_NAMES = ['actor', 'setup', 'check', 'replay', 'faults', ...Object.keys(COUNTS)];
/** A process needs longer to start than a function does. */
const STALL_MS = 10_000;
/** A shell's status for a command that it could not find, or not run. */
const NOT_STARTED = [126, 127];
const UNCONTROLLED = 'Sleeps, clocks and threads inside the commands were not controlled.';

type Flags = Record<string, string[] | undefined>;

interface Target {
  readonly url: string;
}

function readFlags(argv: string[]): Flags {
  const isBareFaults = (word: string, at: number): boolean => word === '--faults' && (argv[at + 1] ?? '-')[0] === '-';
  const args = argv.map((word, at) => (isBareFaults(word, at) ? '--faults=all' : word));
  const { values } = parseArgs({ args, options: Object.fromEntries(FLAG_NAMES.map((name) => [name, TEXT])) });
  for (const [name, given = []] of Object.entries(values)) {
    // An empty check, as from a variable that is not set, would pass everything.
    if (name !== 'replay' && given.some((text) => text.trim() === '')) throw new UsageError(`--${name} is empty.`);
    if (name !== 'actor' && given.length > 1) throw new UsageError(`Give --${name} only once.`);
  }
  if (values.actor === undefined || values.actor.length > MAX_ACTORS) {
    throw new UsageError(`Give from 1 to ${MAX_ACTORS} commands, each after --actor.`);
  }
  return values;
}

function optionsFrom(flags: Flags, shell: Shell): ExploreOptions<Target> {
  const [setup, check, replay, faults] = ['setup', 'check', 'replay', 'faults'].map((name) => flags[name]?.[0]);
  const counts = Object.entries(COUNTS).flatMap(([flag, option]) =>
    flags[flag] ? [[option, Number(flags[flag][0])]] : [],
  );
  const actors = flags.actor!.map((command, index) => [
    String.fromCharCode('A'.charCodeAt(0) + index),
    async ({ url }: Target) => (await shell.run(command, url)) || undefined,
  ]);
  return {
    stallMs: STALL_MS,
    ...Object.fromEntries(counts),
    connect: (url) => ({ url }),
    setup({ url }) {
      shell.stopAll();
      return setup && shell.run(setup, url);
    },
    actors: Object.fromEntries(actors),
    check:
      check === undefined
        ? undefined
        : ({ url }, outcomes) =>
            shell.run(
              check,
              url,
              JSON.stringify(outcomes, (_, printed) => printed ?? ''),
            ),
    replay,
    faults: faults === 'all' || (faults?.split(',').map((kind) => kind.trim()) as FaultKind[] | undefined),
  };
}

/** The explorer's messages name its options. */
const inFlags = (text: string): string =>
  Object.entries(COUNTS).reduce(
    (changed, [flag, option]) => (flag === option ? changed : changed.replaceAll(option, `--${flag}`)),
    text,
  );

function report(result: ExploreResult): number {
  if (result.ok) {
    const extent = result.exhaustive ? ' They cover every order of the commands that can make a difference.' : '';
    console.log(`No race found in ${result.schedules} schedule${result.schedules === 1 ? '' : 's'}.${extent}`);
    for (const limit of [...result.limits, UNCONTROLLED]) console.log(`- ${inFlags(limit)}`);
    return 0;
  }
  const { kind, error, timeline, schedule } = result.failure;
  if (error instanceof CommandFailed && NOT_STARTED.includes(error.status!)) throw new UsageError(error.message);
  const text = timeline.replace(`{ replay: '${schedule}' }`, `--replay '${schedule}'`);
  console.log(kind === 'never-ends' ? inFlags(text) : text);
  if (kind === 'unscheduled') console.log('Each command must connect to the REDIS_URL in its environment.');
  return EXIT_FINDING;
}

/** Runs shell commands as the explorer's actors. */
export async function exploreCommands(argv: string[]): Promise<number> {
  const shell = new Shell();
  const options = optionsFrom(readFlags(argv), shell);
  // The commands have process groups of their own, which no signal from the terminal reaches.
  process.once('exit', shell.stopAll);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => process.exit(SIGNALLED + constants.signals[signal]));
  }
  const result = await explore(options).catch((thrown: Error) => {
    throw new UsageError(inFlags(thrown.message));
  });
  return report(result);
}
