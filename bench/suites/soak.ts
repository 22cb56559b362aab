import { setTimeout as sleep } from 'node:timers/promises';
import { encodeRequest, RawClient } from '../../test/helpers/raw-client.js';
import type { Row } from '../support/compare.js';
import { encode, type Request } from '../support/pipeline.js';
import { infoNumber, type Options, residentMb, type Server, withServers } from '../support/servers.js';

const ACCOUNTS = Array.from({ length: 1000 }, (_, index) => `account:${index}`);
const OPENING_BALANCE = 1000;
const REPORT_COUNT = 20;
const BATCH_SIZE = 20;

const TRANSFER = `if tonumber(redis.call('GET', KEYS[1])) < tonumber(ARGV[1]) then return 0 end
redis.call('DECRBY', KEYS[1], ARGV[1])
redis.call('INCRBY', KEYS[2], ARGV[1])
redis.call('XADD', 'ledger', 'MAXLEN', 1000, '*', 'from', KEYS[1], 'to', KEYS[2])
redis.call('SET', 'receipt:' .. ARGV[2], ARGV[1], 'PX', 2000)
redis.call('PUBLISH', 'transfers', KEYS[1])
return 1`;

const randomBelow = (bound: number): number => Math.floor(Math.random() * bound);
const anyAccount = (): string => ACCOUNTS[randomBelow(ACCOUNTS.length)];
const transfer = (source = TRANSFER): Request => ['EVAL', source, 2, anyAccount(), anyAccount(), 7, randomBelow(1e9)];
const move = (from: string): Request[] => [['MULTI'], ['DECRBY', from, 3], ['INCRBY', anyAccount(), 3], ['EXEC']];

async function callAll(client: RawClient, requests: Request[]): Promise<unknown[]> {
  const replies: unknown[] = await Promise.all(requests.map((request) => client.call(...request)));
  const failure = replies.flat().find((reply) => reply instanceof Error);
  if (failure) throw failure;
  return replies;
}

async function visit(server: Server, bytes: Buffer | string, stayMs: number): Promise<void> {
  const visitor = await RawClient.connect(server.port);
  visitor.socket.pause().write(bytes);
  await sleep(stayMs);
  visitor.socket.resetAndDestroy();
}

/** Each is repeated on its own connection, with a pause that bounds its rate. */
const ACTIVITIES: Record<string, [pauseMs: number, step: (client: RawClient, server: Server) => Promise<unknown>]> = {
  transactions: [20, (client) => callAll(client, Array.from({ length: BATCH_SIZE }, anyAccount).flatMap(move))],
  scripts: [
    20,
    (client) =>
      callAll(
        client,
        Array.from({ length: BATCH_SIZE }, () => transfer()),
      ),
  ],
  'new scripts': [100, (client) => callAll(client, [transfer(`${TRANSFER} + ${randomBelow(1e9)}`)])],
  watches: [
    20,
    async (client) => {
      const from = anyAccount();
      await callAll(client, [['WATCH', from]]);
      await callAll(client, move(from));
    },
  ],
  'cut connections': [
    40,
    (_client, server) => {
      const from = anyAccount();
      const bytes = encode([['WATCH', from], ...move(from), transfer(), ['BLPOP', `queue:${randomBelow(1e9)}`, 0]]);
      return visit(server, bytes.subarray(0, 1 + randomBelow(bytes.length * 1.2)), 5);
    },
  ],
  'slow readers': [
    0,
    (_client, server) =>
      Promise.all([
        visit(server, encodeRequest(['GET', 'large']).repeat(100), 3000),
        visit(server, encodeRequest(['SUBSCRIBE', 'transfers']), 3000),
      ]),
  ],
  // A rewrite may be running already, and is then refused.
  rewrites: [5000, (client) => client.call('BGREWRITEAOF')],
  audits: [
    250,
    async (client) => {
      const [balances] = (await callAll(client, [['MGET', ...ACCOUNTS]])) as string[][];
      const total = balances.reduce((sum, balance) => sum + Number(balance), 0);
      if (total !== ACCOUNTS.length * OPENING_BALANCE) throw new Error(`The balances add up to ${total}`);
    },
  ],
};

async function keepBusy(server: Server, endMs: number): Promise<string> {
  await server.call('MSET', 'large', 'x'.repeat(100_000), ...ACCOUNTS.flatMap((name) => [name, OPENING_BALANCE]));
  const counts = Object.entries(ACTIVITIES).map(async ([name, [pauseMs, step]]) => {
    const client = await RawClient.connect(server.port);
    let count = 0;
    for (; performance.now() < endMs; count++) await step(client, server).then(() => sleep(pauseMs));
    client.close();
    return `${count} of ${name}`;
  });
  const rounds = (await Promise.all(counts)).join(', ');
  const commands = await infoNumber(server, 'total_commands_processed');
  return `${commands} commands, ${await infoNumber(server, 'aof_rewrites')} rewrites; rounds: ${rounds}`;
}

/** A mixed load for `--seconds`. It fails if the total of the balances ever changes. */
export async function soak(options: Options): Promise<Row[]> {
  await withServers(options, ['--appendonly', 'yes', '--appendfsync', 'everysec'], async (servers) => {
    const startMs = performance.now();
    const report = async (): Promise<void> => {
      for (let line = 0; line < REPORT_COUNT; line++) {
        await sleep((options.seconds * 1000) / REPORT_COUNT);
        const sizes = servers.map((server) => `${server.name} ${residentMb(server).toFixed(0).padStart(4)} MB`);
        console.log(`${((performance.now() - startMs) / 1000).toFixed(0).padStart(5)} s   ${sizes.join('   ')}`);
      }
    };
    const busy = servers.map((server) => keepBusy(server, startMs + options.seconds * 1000));
    const [summaries] = await Promise.all([Promise.all(busy), report()]);
    for (const [side, summary] of summaries.entries()) console.log(`${servers[side].name}: ${summary}`);
    console.log('The total of the balances was the same at every audit.');
  });
  return [];
}
