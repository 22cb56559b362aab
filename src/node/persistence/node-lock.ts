import { once } from 'node:events';
import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import { createServer } from 'node:net';
import type { Unlock } from './disk.js';

/** On macOS and the BSDs, `open` takes a lock with this flag, which Node passes on but does not name. */
const O_EXLOCK = 0x20;
/** Node versions differ in how they pad a shorter name. */
const SOCKET_NAME_BYTES = 108;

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

/** Node has no `flock`. An abstract socket or a named pipe is just as exclusive, and is no file. */
async function lockByListening(folder: string): Promise<Unlock | undefined> {
  // While the folder is open, no other folder can get its inode.
  const fd = openSync(folder, 'r');
  const { dev, ino } = fstatSync(fd, { bigint: true });
  const name = `atomis-folder-${dev}-${ino}`;
  const path = process.platform === 'win32' ? `\\\\.\\pipe\\${name}` : `\0${name}`.padEnd(SOCKET_NAME_BYTES, '-');
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    // Binding and closing take effect at once. Their events need `process.nextTick`, which a test may have faked.
    if (!server.listen({ path, exclusive: true }).listening) await once(server, 'listening');
  } catch (thrown) {
    closeSync(fd);
    if (hasCode(thrown, 'EADDRINUSE')) return undefined;
    throw thrown;
  }
  return async () => {
    server.close();
    closeSync(fd);
  };
}

/** The kernel holds the lock, so it ends with the process, and no process id or stale file is involved. */
export async function lockFolder(folder: string): Promise<Unlock | undefined> {
  return /darwin|bsd/.test(process.platform) ? lockByOpening(folder) : lockByListening(folder);
}
