import { compare, type Row } from './compare.js';
import { fullLoad, type Load } from './load.js';
import { Pipeline, type Request } from './pipeline.js';
import { type Options, type Server, withServers } from './servers.js';
import { idOf, type Operation } from './traffic.js';

export interface Workload {
  readonly name: string;
  readonly operation: Operation;
  /** 16 if left out. */
  readonly pipeline?: number;
  /** Sent once, to an empty server. */
  readonly setup?: Request[];
  /** Each is sent for every id of the keyspace. */
  readonly fill?: ((id: string) => Request)[];
  /** Its data grows with each operation, so each run starts from the setup again. */
  readonly grows?: boolean;
}

export const loadOf = ({ operation, pipeline = 16 }: Workload, { keyCount }: Options): Load => ({
  operation,
  pipeline,
  keyCount,
});

export async function prepare(server: Server, { setup = [], fill = [] }: Workload, options: Options): Promise<void> {
  for (const request of [['FLUSHALL'], ...setup]) await server.call(...request);
  const pipeline = await Pipeline.open(server);
  for (const requestFor of fill) await pipeline.load(options.keyCount, (index) => requestFor(idOf(index)));
  pipeline.close();
}

/** One set of servers runs them all, as a real one would, so no workload has V8's type feedback to itself. */
export async function runWorkloads(options: Options, workloads: Workload[], flags: string[] = []): Promise<Row[]> {
  const chosen = workloads.filter(({ name }) => options.only.test(name));
  if (chosen.length === 0) return [];
  return withServers(options, flags, async (servers) => {
    const rows: Row[] = [];
    for (const workload of chosen) {
      for (const server of servers) await prepare(server, workload, options);
      const sides = servers.map((server) => {
        const run = fullLoad(server, loadOf(workload, options));
        const afresh = (count: number) => prepare(server, workload, options).then(() => run(count));
        return { name: server.name, run: workload.grows ? afresh : run };
      });
      rows.push(...(await compare(options, workload.name, sides)));
    }
    return rows;
  });
}
