import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Deferred } from '../../../../src/support/async.js';
import { Random } from '../../../helpers/generators/index.js';
import { startAtomis, startRedis, tempDir } from '../../../helpers/processes.js';
import { RawClient } from '../../../helpers/raw-client.js';
import { Bank } from '../../../node/persistence/bank.js';

const ROUNDS = Number(process.env.ATOMIS_KILL_ROUNDS ?? 6);
const CLIENT_COUNT = 8;
const DURABLE = ['--appendonly', 'yes', '--auto-aof-rewrite-min-size', '16kb'];

/** Each loop ends when the server is killed under it. */
async function repeatUntilCut(port, step) {
  const client = await RawClient.connect(port);
  const ended = (async () => {
    for (;;) await step(client);
  })().catch((error) => expect(error.message).toMatch(/connection closed/));
  return { ended };
}

test(`${ROUNDS} rounds of kill -9 lose no acknowledged transfer and tear none`, {
  timeout: 60_000 + ROUNDS * 20_000,
}, async () => {
  const dir = tempDir();
  const random = new Random(ROUNDS);
  const bank = new Bank(random);
  let server = await startAtomis(DURABLE, { dir });
  onTestFinished(() => server.stop().then(() => rmSync(dir, { recursive: true })));
  await bank.open(await RawClient.connect(server.port));
  await expect(startAtomis(DURABLE, { dir })).rejects.toThrow('is in use by another Atomis instance');
  let rewriteCount = 0;

  for (let round = 0; round < ROUNDS; round++) {
    const { port, child } = server;
    const killAt = bank.seen.length + random.int(100, 600);
    const transfer = async (client) => {
      await bank.transfer(client);
      if (bank.seen.length >= killAt || bank.refusals.length > 0) child.kill('SIGKILL');
    };
    const rewrite = async (client) => {
      if (/started/.test(await client.call('BGREWRITEAOF'))) rewriteCount++;
      await bank.peek(client);
    };
    const gate = new Deferred();
    const steps = [rewrite, ...Array(CLIENT_COUNT).fill(transfer)];
    const loops = await Promise.all(
      steps.map((step) => repeatUntilCut(port, (client) => gate.promise.then(() => step(client)))),
    );
    gate.resolve();
    await Promise.all(loops.map(({ ended }) => ended));
    server = await startAtomis(DURABLE, { dir });
    await bank.audit(await RawClient.connect(server.port), bank.seen.length, `round ${round}`);
  }
  expect(bank.refusals).toEqual([]);
  expect(rewriteCount).toBeGreaterThanOrEqual(ROUNDS);

  await server.stop();
  server = await startRedis(DURABLE, { dir });
  await bank.audit(await RawClient.connect(server.port));
});
