import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { compare, printGeometricMean, type Row } from '../support/compare.js';
import { exchangeLoad } from '../support/load.js';
import { type Options, type Server, withServers } from '../support/servers.js';

const PIPELINE = 16;
const JOB_OPTIONS = {
  'add a job': {},
  'add a delayed job': { delay: 60_000 },
  'add a prioritized job': { priority: 5 },
};

/** The EVALSHA that BullMQ itself sends to add such a job, as one character for each byte. */
async function captureRequest(server: Server, jobOptions: object): Promise<string[]> {
  const connection = new Redis(server.port, '127.0.0.1');
  const queue = new Queue('jobs', { connection });
  await queue.add('order', { id: 1, sku: 'A-100' }, jobOptions);
  let request: string[] = [];
  const send = connection.sendCommand.bind(connection);
  connection.sendCommand = (command, stream) => {
    request = ['EVALSHA', ...command.args.map((arg) => Buffer.from(arg as string).toString('latin1'))];
    return send(command, stream);
  };
  await queue.add('order', { id: 1, sku: 'A-100' }, jobOptions);
  await queue.close();
  connection.disconnect();
  return request;
}

export const bullmq = (options: Options): Promise<Row[]> =>
  withServers(options, [], async (pair) => {
    const rows: Row[] = [];
    for (const [name, jobOptions] of Object.entries(JOB_OPTIONS)) {
      const [request] = await Promise.all(pair.map((server) => captureRequest(server, jobOptions)));
      const exchange = { requests: Array.from({ length: PIPELINE }, () => request), replyLines: PIPELINE * 2 };
      const sides = pair.map((server) => {
        const load = exchangeLoad(server, PIPELINE, () => [exchange]);
        return (count: number) => server.call('FLUSHALL').then(() => load(count));
      });
      rows.push(...(await compare(options, `BullMQ: ${name}`, sides, 5000)));
    }
    printGeometricMean('BullMQ', rows);
    return rows;
  });
