import { appendFileSync } from 'node:fs';
import type { LogLevel } from '../engine/platform.js';

const STANDARD_OUTPUT = 1;

/** The file is opened for each line, so that it can be rotated. */
export function openLog(path: string): (level: LogLevel, message: string) => void {
  try {
    if (path !== '') appendFileSync(path, '');
  } catch (thrown) {
    throw new Error(`Cannot open the logfile: ${(thrown as Error).message}`);
  }
  return (level, message) => {
    const line = `${new Date().toISOString()} [${process.pid}] ${level}: ${message.replace(/\r\n?|\n/g, '\n  ')}\n`;
    try {
      appendFileSync(path || STANDARD_OUTPUT, line);
    } catch {
      // A full disk or a closed pipe must not stop the server, and there is nowhere left to report it.
    }
  };
}
