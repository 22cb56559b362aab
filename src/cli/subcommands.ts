import { EXIT_WRONG_CALL, type Subcommand, UsageError } from './subcommand.js';

export const SUBCOMMANDS: Readonly<Record<string, Subcommand>> = {
  check: {
    usage: '[--compat SERVER] [--json] FILE...',
    summary: 'find faults in Lua scripts without running them',
    load: async () => (await import('./check.js')).check,
  },
  exec: {
    usage: '[--cluster N] [--coverage FILE] [--doctor] [--name value ...] -- COMMAND...',
    summary: 'run a command beside a throwaway server',
    load: async () => (await import('./exec.js')).exec,
  },
  explore: {
    usage: '[--setup CMD] --actor CMD... [--check CMD] [--faults] [--replay SCHEDULE]',
    summary: 'find races between programs in any language',
    load: async () => (await import('./explore.js')).exploreCommands,
  },
  playground: {
    usage: '[--port N]',
    summary: 'serve the playground to your browser',
    load: async () => (await import('./playground.js')).servePlayground,
  },
  run: {
    usage: '[--commands FILE] [--dump FILE] [--function NAME] [--compat SERVER] FILE [KEY...] [, ARG...]',
    summary: 'run a Lua script on throwaway data, and show what it does',
    load: async () => (await import('./run.js')).run,
  },
};

export const usageOf = (name: string): string => `atomis ${name} ${SUBCOMMANDS[name].usage}`;

/** What follows `--` belongs to another program. */
function asksForHelp(argv: string[]): boolean {
  const first = argv.find((word) => word === '--help' || word === '--');
  return first === '--help' || argv[0] === '-h';
}

async function exitCodeOf(name: string, argv: string[], entry: URL): Promise<number> {
  const { summary, load } = SUBCOMMANDS[name];
  if (asksForHelp(argv)) {
    console.log(`Usage: ${usageOf(name)}\n\n${summary[0].toUpperCase()}${summary.slice(1)}.`);
    return 0;
  }
  try {
    return await (await load())(argv, entry);
  } catch (thrown) {
    const isFromParseArgs = String((thrown as NodeJS.ErrnoException).code).startsWith('ERR_PARSE_ARGS');
    if (!(thrown instanceof UsageError || isFromParseArgs)) throw thrown;
    console.error(`atomis: ${(thrown as Error).message}\nUsage: ${usageOf(name)}`);
    return EXIT_WRONG_CALL;
  }
}

/** Gives the exit code once all output has been passed on, so that the process may exit at once. */
export async function runSubcommand(name: string, argv: string[], entry: URL): Promise<number> {
  try {
    return await exitCodeOf(name, argv, entry);
  } finally {
    for (const stream of [process.stdout, process.stderr]) {
      if (stream.writableLength > 0) await new Promise((resolve) => stream.write('', resolve));
    }
  }
}
