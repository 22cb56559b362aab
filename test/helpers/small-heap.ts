import { onTestFinished } from 'vitest';
import { ATOMIS_CLI, startServer } from './processes.js';
import { RawClient } from './raw-client.js';

export const SMALL_HEAP = '--max-old-space-size=64';
export const NO_ROOM = /^OOM the result would not fit/;

/** The built command with a 64 MB heap, where a missing check is a crash. */
export async function startSmallServer(flags = [], heapFlag = SMALL_HEAP) {
  const server = await startServer(
    [process.execPath, heapFlag, ATOMIS_CLI],
    ['--appendonly', 'no', '--save', '', ...flags],
  );
  return { ...server, connect: () => RawClient.connect(server.port) };
}

export async function smallServerForTest(flags, heapFlag) {
  const server = await startSmallServer(flags, heapFlag);
  onTestFinished(() => server.stop());
  return server;
}

export const numbers = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);
