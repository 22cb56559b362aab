import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { Configuration } from './configuration.js';

/** Marks the process that `startDaemon` starts. It is sent its configuration, so that passwords stay out of `ps`. */
export const DAEMON_FLAG = '--as-daemon';

/** What the daemon answers once it is ready, or has failed to start. */
export interface DaemonReport {
  readonly failure?: string;
}

/** Starts the server in the background, and gives its process id once it accepts connections. */
export async function startDaemon(entry: URL, configuration: Configuration): Promise<number> {
  const daemon = fork(entry, [DAEMON_FLAG], { detached: true, stdio: 'ignore', serialization: 'advanced' });
  daemon.send(configuration);
  const ended = once(daemon, 'close').then(() => [{ failure: 'The server ended while it was starting' }]);
  const [{ failure }] = (await Promise.race([once(daemon, 'message'), ended])) as DaemonReport[];
  if (failure !== undefined) throw new Error(failure);
  return daemon.pid!;
}
