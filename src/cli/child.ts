import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { UsageError } from './subcommand.js';

const PASSED_ON = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR2'] as const;
const STANDARD_INPUT = 0;
/** As in a shell, a command that a signal ended has this status plus the signal's number. */
export const SIGNALLED = 128;

/** A terminal sends these to the command too, and many test runners take a second one for "skip the clean-up". */
const cameFromKeyboard = (signal: NodeJS.Signals): boolean =>
  (signal === 'SIGINT' || signal === 'SIGQUIT') && isatty(STANDARD_INPUT);

function whyNotStarted({ code, message }: NodeJS.ErrnoException): string {
  if (process.platform === 'win32') return `${message}. Put "cmd /c" before a .cmd or .bat file, such as npm.`;
  return code === 'ENOENT' ? 'no such command' : code === 'EACCES' ? 'permission denied' : message;
}

/** Runs a command, with no shell, on this process's terminal and with its signals. Gives its status. */
export async function runChild([program, ...args]: string[], variables: Record<string, string>): Promise<number> {
  const passOn = (signal: NodeJS.Signals): unknown => cameFromKeyboard(signal) || child.kill(signal);
  const killChild = (): unknown => child.kill('SIGKILL');
  // Before the start, so that no signal can end this process and leave the command.
  for (const signal of PASSED_ON) process.on(signal, passOn);
  let child: ReturnType<typeof spawn>;
  try {
    child = spawn(program, args, { stdio: 'inherit', env: { ...process.env, ...variables } });
    process.once('exit', killChild);
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    return code ?? SIGNALLED + constants.signals[signal];
  } catch (thrown) {
    throw new UsageError(`Cannot run '${program}': ${whyNotStarted(thrown as Error)}`);
  } finally {
    process.off('exit', killChild);
    for (const signal of PASSED_ON) process.off(signal, passOn);
  }
}
