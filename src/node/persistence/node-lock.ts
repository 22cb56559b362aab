import { once } from 'node:events';
import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { RUNTIME } from '../net/runtime.js';
import type { Unlock } from './disk.js';

/** On macOS and the BSDs, `open` takes a lock with this flag, which Node passes on but does not name. */
const O_EXLOCK = 0x20;
/** Node versions differ in how they pad a shorter name. */
const SOCKET_NAME_BYTES = 108;
/** Bun cannot bind a name of the full length, so the others hold its name too. */
const BUN_SOCKET_NAME_BYTES = 107;

const hasCode = (thrown: unknown, code: string): boolean => (thrown as NodeJS.ErrnoException).code === code;

function lockByOpening(folder: string): Unlock | undefined {
  try {
    const fd = openSync(folder, constants.O_RDONLY | constants.O_NONBLOCK | O_EXLOCK);
    return async () => closeSync(fd);
  } catch (thrown) {
    if (hasCode(thrown, 'EAGAIN')) return undefined;
    throw thrown;
  }
}

function socketPathsOf(name: string): string[] {
  if (process.platform === 'win32') return [`\\\\.\\pipe\\${name}`];
  const lengths = RUNTIME === 'Bun' ? [BUN_SOCKET_NAME_BYTES] : [SOCKET_NAME_BYTES, BUN_SOCKET_NAME_BYTES];
  return lengths.map((length) => `\0${name}`.padEnd(length, '-'));
}

/** Node has no `flock`. An abstract socket or a named pipe is just as exclusive, and is no file. */
async function lockByListening(folder: string): Promise<Unlock | undefined> {
  // While the folder is open, no other folder can get its inode.
  const fd = openSync(folder, 'r');
  const { dev, ino } = fstatSync(fd, { bigint: true });
  const servers: Server[] = [];
  const unlock = async (): Promise<void> => {
    for (const server of servers) server.close();
    closeSync(fd);
  };
  try {
    for (const path of socketPathsOf(`atomis-folder-${dev}-${ino}`)) {
      const server = createServer((socket) => socket.destroy()).unref();
      // Binding and closing take effect at once. Their events need `process.nextTick`, which a test may have faked.
      if (!server.listen({ path, exclusive: true }).listening) await once(server, 'listening');
      servers.push(server);
    }
  } catch (thrown) {
    await unlock();
    if (hasCode(thrown, 'EADDRINUSE')) return undefined;
    throw thrown;
  }
  return unlock;
}

/** The kernel holds the lock, so it ends with the process, and no process id or stale file is involved. */
export async function lockFolder(folder: string): Promise<Unlock | undefined> {
  return /darwin|bsd/.test(process.platform) ? lockByOpening(folder) : lockByListening(folder);
}
