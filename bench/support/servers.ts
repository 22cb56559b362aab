import { readFileSync } from 'node:fs';
import { ATOMIS_CLI, startServer } from '../../test/helpers/processes.js';
import { RawClient } from '../../test/helpers/raw-client.js';

export const SERVER_CORE = ['taskset', '-c', '0'];
export const LOAD_CORE = ['taskset', '-c', '1'];

export interface Server {
  port: number;
  pid: number;
  /** Rejects on an error reply, so that no benchmark times a failure. */
  call(...args: (string | number)[]): Promise<unknown>;
  stop(): Promise<unknown>;
}

export interface Options {
  /** The redis-server or valkey-server to compare with. */
  peer: string;
  rounds: number;
  /** The length of one run. */
  seconds: number;
  /** Multiplies the numbers of keys and members in `memory`, `scale` and `stalls`. */
  size: number;
  /** Runs only the rows whose name matches. */
  only: RegExp;
}

export async function start(command: string[], flags: string[] = []): Promise<Server> {
  const server = await startServer([...SERVER_CORE, ...command], ['--save', '', '--appendonly', 'no', ...flags]);
  const client = await RawClient.connect(server.port);
  return {
    port: server.port,
    pid: server.child.pid!,
    async call(...args) {
      const reply = await client.call(...args);
      if (reply instanceof Error) throw reply;
      return reply;
    },
    stop() {
      client.close();
      return server.stop();
    },
  };
}

export type Pair = readonly [atomis: Server, peer: Server];

/** Runs `work` with Atomis and its peer, both started with the same flags and pinned to the same core. */
export async function withServers<Result>(
  { peer }: Options,
  flags: string[],
  work: (pair: Pair) => Promise<Result>,
): Promise<Result> {
  const atomis = await start([process.execPath, ATOMIS_CLI], flags);
  try {
    const other = await start([peer], flags);
    return await work([atomis, other]).finally(other.stop);
  } finally {
    await atomis.stop();
  }
}

export const SIDE_NAMES = ['Atomis', 'peer'];

export async function infoNumber(server: Server, field: string): Promise<number> {
  const info = (await server.call('INFO')) as string;
  return Number(new RegExp(`^${field}:(.*)$`, 'm').exec(info)![1]);
}

/** As the operating system counts it, for the whole process. */
export function residentMb({ pid }: Server): number {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;
}
