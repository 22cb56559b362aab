import { renameSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { setTimeout } from '../net/real-timers.js';

/** About two seconds in all. */
const PAUSES_MS = [10, 20, 50, 100, 200, 300, 500, 800];
const IN_USE = ['EPERM', 'EACCES', 'EBUSY'];

/** Windows refuses a rename while another program, such as a virus scanner or an indexer, has either file open. */
function pauseBeforeRetry(thrown: unknown, attempt: number): number {
  const mayPass = process.platform === 'win32' && IN_USE.includes((thrown as NodeJS.ErrnoException).code ?? '');
  if (mayPass && attempt < PAUSES_MS.length) return PAUSES_MS[attempt];
  throw thrown;
}

export async function renamePatiently(from: string, to: string): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await rename(from, to);
    } catch (thrown) {
      const pauseMs = pauseBeforeRetry(thrown, attempt);
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
  }
}

export function renamePatientlySync(from: string, to: string): void {
  for (let attempt = 0; ; attempt++) {
    try {
      renameSync(from, to);
      return;
    } catch (thrown) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseBeforeRetry(thrown, attempt));
    }
  }
}
