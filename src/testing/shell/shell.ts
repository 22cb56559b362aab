import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { inMemorySettings } from '../../config/settings.js';
import { clientVariables } from '../../node/net/client-variables.js';
import { Relay } from './relay.js';

const MAX_OUTPUT_LENGTH = 1024 * 1024;
const SHOWN_ERROR_LINES = 20;
const HAS_PROCESS_GROUPS = process.platform !== 'win32';

/** A command ended with a status other than 0. */
export class CommandFailed extends Error {
  override readonly name = 'CommandFailed';

  constructor(
    message: string,
    readonly status: number | null,
  ) {
    super(message);
  }
}

/** Keeps one character more than is allowed, which shows that there was too much. */
function tailOf(stream: Readable): () => string {
  let text = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    text = (text + chunk).slice(-MAX_OUTPUT_LENGTH - 1);
  });
  return () => text;
}

function kill(child: ChildProcess): void {
  try {
    if (HAS_PROCESS_GROUPS) process.kill(-child.pid!, 'SIGKILL');
    else child.kill();
  } catch {
    // All of it has ended already.
  }
}

/** Runs shell commands, each with a REDIS_URL of its own that leads to the explorer. */
export class Shell {
  private readonly running = new Set<() => void>();

  /** Gives what it printed, trimmed. */
  async run(command: string, url: string, input = ''): Promise<string> {
    const relay = new Relay(new URL(url));
    const env = { ...process.env, ...clientVariables(await relay.listen(), inMemorySettings()) };
    const child = spawn(command, { shell: true, env, detached: HAS_PROCESS_GROUPS });
    const stop = (): void => {
      this.running.delete(stop);
      if (child.exitCode === null && child.signalCode === null) kill(child);
      relay.destroy();
    };
    this.running.add(stop);
    try {
      const [output, errors] = [child.stdout, child.stderr].map(tailOf);
      // What it left in the background would hold its pipes and connections open.
      child.once('exit', () => kill(child));
      // It need not read its input.
      child.stdin.on('error', () => {}).end(input);
      const [status, signal] = await once(child, 'close');
      await relay.drain();
      if (status !== 0) {
        const lines = (errors().trim() || output().trim()).split('\n').slice(-SHOWN_ERROR_LINES);
        throw new CommandFailed(
          `${command} ended with ${signal ?? `status ${status}`}\n${lines.join('\n')}`.trim(),
          status,
        );
      }
      if (output().length > MAX_OUTPUT_LENGTH)
        throw new Error(`${command} printed over ${MAX_OUTPUT_LENGTH} characters`);
      return output().trim();
    } finally {
      stop();
    }
  }

  /** Ends the commands that a schedule left unfinished. */
  readonly stopAll = (): void => {
    for (const stop of this.running) stop();
  };
}
