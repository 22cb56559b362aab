import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { printGeometricMean, type Row } from '../support/compare.js';
import { type Options, type Server, withServers } from '../support/servers.js';
import { runWorkloads, type Workload } from '../support/workload.js';

const JOB_OPTIONS = {
  'add a job': {},
  'add a delayed job': { delay: 60_000 },
  'add a prioritized job': { priority: 5 },
};

/** What BullMQ itself sends to add such a job, and the script that it names. */
async function capture(server: Server, jobOptions: object): Promise<Pick<Workload, 'setup' | 'operation'>> {
  const connection = new Redis(server.port, '127.0.0.1');
  const queue = new Queue('jobs', { connection });
  await queue.waitUntilReady();
  let args: string[] = [];
  const send = connection.sendCommand.bind(connection);
  connection.sendCommand = (command, stream) => {
    if (command.name.startsWith('eval'))
      args = command.args.map((arg) => Buffer.from(arg as string).toString('latin1'));
    return send(command, stream);
  };
  await queue.add('order', { id: 1, sku: 'A-100' }, jobOptions);
  await queue.add('order', { id: 1, sku: 'A-100' }, jobOptions);
  const operation = [[['EVALSHA', ...args]]];
  const { scriptsSet } = connection as unknown as { scriptsSet: Record<string, { sha: string; lua: string }> };
  const source = Object.values(scriptsSet).find(({ sha }) => sha === args[0])!.lua;
  await queue.close();
  connection.disconnect();
  return { setup: [['SCRIPT', 'LOAD', source]], operation };
}

export async function bullmq(options: Options): Promise<Row[]> {
  const workloads = await withServers({ ...options, peers: [] }, [], async ([server]) => {
    const captured: Workload[] = [];
    for (const [name, jobOptions] of Object.entries(JOB_OPTIONS)) {
      captured.push({ name: `BullMQ: ${name}`, ...(await capture(server, jobOptions)), grows: true });
    }
    return captured;
  });
  const rows = await runWorkloads(options, workloads);
  printGeometricMean('BullMQ', rows);
  return rows;
}
