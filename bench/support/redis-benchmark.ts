import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Run } from './compare.js';
import { LOAD_CORE, type Server } from './servers.js';

export const CONNECTIONS = 50;
export const KEY_COUNT = 10_000;

/** `args` are redis-benchmark's own, such as a command or `-t get`. It ends with a failure on any error reply. */
export function redisBenchmark(server: Server, pipeline: number, args: string[]): Run {
  return async (count) => {
    const [program, ...pinning] = LOAD_CORE;
    const load = [
      '-c',
      CONNECTIONS,
      '-r',
      KEY_COUNT,
      '-P',
      pipeline,
      '-n',
      Math.max(count, CONNECTIONS * pipeline * 4),
    ];
    const flags = ['-h', '127.0.0.1', '-p', server.port, '--csv', ...load].map(String);
    const { stdout } = await promisify(execFile)(program, [...pinning, 'redis-benchmark', ...flags, ...args]);
    // The last line ends in: rps, and the average, least, p50, p95, p99 and greatest latency.
    const figures = stdout.trim().split('","').slice(-7).map(Number.parseFloat);
    return { perSecond: figures[0], p99Ms: figures[5] };
  };
}
