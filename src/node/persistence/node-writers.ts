import { constants, readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';

/** A process may end or close a file at any moment, and those of other users are not open to view. */
function ifVisible<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

function identityOf(path: string): string {
  const { dev, ino } = statSync(path, { bigint: true });
  return `${dev}-${ino}`;
}

function isOpenToWrite(pid: string, fd: string): boolean {
  const [, flags] = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'latin1'))!;
  return (Number.parseInt(flags, 8) & (constants.O_WRONLY | constants.O_RDWR)) !== 0;
}

/** Names another process that has one of the files open for writing. Redis takes no lock, but Linux shows this. */
export async function findWriter(paths: readonly string[]): Promise<string | undefined> {
  if (process.platform !== 'linux' || paths.length === 0) return undefined;
  const names = new Set(paths.map((path) => basename(realpathSync(path))));
  const identities = new Set(paths.map(identityOf));
  const writes = (pid: string, fd: string): boolean => {
    const link = `/proc/${pid}/fd/${fd}`;
    // The name comes first, since a look at a file of a dead network mount would hang.
    return names.has(basename(readlinkSync(link))) && identities.has(identityOf(link)) && isOpenToWrite(pid, fd);
  };
  for (const pid of ifVisible(() => readdirSync('/proc')) ?? []) {
    if (!/^\d+$/.test(pid) || Number(pid) === process.pid) continue;
    const fds = await readdir(`/proc/${pid}/fd`).catch(() => []);
    if (!fds.some((fd) => ifVisible(() => writes(pid, fd)))) continue;
    return `process ${pid} (${ifVisible(() => readFileSync(`/proc/${pid}/comm`, 'utf8').trim())})`;
  }
  return undefined;
}
