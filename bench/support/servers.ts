import { readdirSync, readFileSync } from 'node:fs';
import { ATOMIS_CLI, launcherOf, startServer } from '../../test/helpers/processes.js';
import { RawClient } from '../../test/helpers/raw-client.js';

const SERVER_CORE = ['taskset', '-c', '0'];
export const LOAD_CORE = ['taskset', '-c', '1'];

export interface Server {
  name: string;
  port: number;
  pid: number;
  /** Rejects on an error reply, so that no benchmark times a failure. */
  call(...args: (string | number)[]): Promise<unknown>;
  stop(): Promise<unknown>;
}

export interface Options {
  /** Names from `.ci/servers`. Each row is compared with the best of them. */
  peers: string[];
  keyCount: number;
  rounds: number;
  /** The length of one run. */
  seconds: number;
  /** Multiplies the numbers of keys and members in `memory`, `scale`, `snapshot` and `stalls`. */
  size: number;
  /** Runs only the rows whose name matches. */
  only: RegExp;
}

async function start(name: string, command: string[], flags: string[]): Promise<Server> {
  const server = await startServer([...SERVER_CORE, ...command], ['--save', '', '--appendonly', 'no', ...flags]);
  const client = await RawClient.connect(server.port);
  return {
    name,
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

/** Runs `work` with Atomis and then its peers, all started with the same flags and pinned to the same core. */
export async function withServers<Result>(
  { peers }: Options,
  flags: string[],
  work: (servers: Server[]) => Promise<Result>,
): Promise<Result> {
  const servers = [await start('Atomis', [process.execPath, ATOMIS_CLI], flags)];
  try {
    for (const name of peers) servers.push(await start(name, [launcherOf(name)], flags));
    return await work(servers);
  } finally {
    for (const server of servers) await server.stop();
  }
}

/** The processor time of all its threads so far. */
export function cpuMs({ pid }: Server): number {
  const nanosecondsOf = (task: string): number =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8'), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + nanosecondsOf(task), 0) / 1e6;
}

export async function infoNumber(server: Server, field: string): Promise<number> {
  const info = (await server.call('INFO')) as string;
  return Number(new RegExp(`^${field}:(.*)$`, 'm').exec(info)![1]);
}

/** As the operating system counts it, for the whole process. */
export function residentMb({ pid }: Server): number {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;
}
