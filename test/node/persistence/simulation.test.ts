import { describe, expect, test } from 'vitest';
import { Random } from '../../helpers/generators/index.js';
import { Bank } from './bank.js';
import { HOURLY, openOn, until } from './harness.js';
import { SimulatedDisk, systemError } from './simulated-disk.js';

const SEEDS = Number(process.env.ATOMIS_DISK_SEEDS ?? 1);

/** Transfers from three clients, and a reader, around each kind of work on the files. */
async function trade(server, bank) {
  const clients = [server.connect(), server.connect(), server.connect()];
  const reader = server.connect();
  const round = () => Promise.all([...clients.map((client) => bank.transfer(client)), bank.peek(reader)]);
  await bank.open(server);
  for (const request of [['BGREWRITEAOF'], ['BGSAVE'], ['BGREWRITEAOF']]) {
    await round();
    await server.call(...request);
    let isDone = false;
    const done = server.idle().then(() => {
      isDone = true;
    });
    for (let rounds = 0; !isDone && rounds < 8; rounds++) await round();
    await done;
  }
  await round();
}

async function auditRestart(image, bank, seenCount, context) {
  const server = await openOn(image).catch((error) => expect.fail(`${context}: ${error.message}`));
  await bank.audit(server, seenCount, context);
  await server.close();
}

describe.each(Array.from({ length: SEEDS }, (_, index) => index + 1))('seed %i', (seed) => {
  test('a power cut before any operation loses nothing that a client has seen', async () => {
    const random = new Random(seed);
    const bank = new Bank(random);
    const disk = new SimulatedDisk();
    const cuts = [];
    disk.onOperation = (kind, path) => {
      for (const odds of [0, 0.6, 1]) {
        const context = `before ${kind} ${path} (${disk.operationCount}), keeping ${odds}`;
        cuts.push([disk.afterPowerCut(() => random.chance(odds)), bank, bank.seen.length, context]);
      }
    };
    const server = await openOn(disk, { save: HOURLY });
    await trade(server, bank);
    await server.close();
    expect(bank.refusals).toEqual([]);
    expect(cuts.length).toBeGreaterThan(200);
    for (const cut of cuts) await auditRestart(...cut);
  });

  test.each([
    ['each operation in turn fails', 1],
    ['each run of five operations in turn fails', 5],
  ])('%s, and nothing that a client has seen is lost', async (_name, failureCount) => {
    let refusalCount = 0;
    for (let first = 1 + (seed % failureCount), isReached = true; isReached; first += failureCount) {
      const random = new Random(seed);
      const bank = new Bank(random);
      const disk = new SimulatedDisk();
      const cuts = [];
      let context;
      disk.onOperation = (kind, path) => {
        const step = disk.operationCount - first;
        if (step === 0) context = `${kind} ${path} (${first}) failed`;
        if (step === failureCount + 2)
          cuts.push([disk.afterPowerCut(() => random.chance(0.5)), bank, bank.seen.length]);
        if (step >= 0 && step < failureCount) throw systemError(kind === 'write' ? 'ENOSPC' : 'EIO');
      };
      const server = await openOn(disk).catch((error) => void expect(error.message).toMatch(/simulated/));
      if (server !== undefined) {
        await trade(server, bank);
        cuts.push([disk.afterPowerCut(), bank, bank.seen.length]);
        await until(async () => (await server.call('SET', 'recovered', 1)) === 'OK');
        await bank.peek(server);
        cuts.push([disk.afterPowerCut(), bank, bank.seen.length]);
        disk.onOperation = () => {};
        await server.close();
      }
      for (const cut of [...cuts, [disk.afterPowerCut(), bank, bank.seen.length]]) await auditRestart(...cut, context);
      expect(disk.openFileCount, context).toBe(0);
      for (const refusal of bank.refusals) expect(refusal).toMatch(/MISCONF|EXECABORT|Function not found/);
      refusalCount += bank.refusals.length;
      isReached = context !== undefined;
    }
    expect(refusalCount).toBeGreaterThan(10);
  });

  test.each(['everysec', 'no'])(
    'with appendfsync %s a killed process loses nothing, and a power cut tears nothing',
    async (appendfsync) => {
      const random = new Random(seed);
      const bank = new Bank(random);
      const disk = new SimulatedDisk();
      const cuts = [];
      disk.onOperation = (kind, path) => {
        cuts.push([disk.afterPowerCut(() => true), bank, bank.seen.length, `killed before ${kind} ${path}`]);
        cuts.push([disk.afterPowerCut(() => random.chance(0.6)), bank, 0, `cut before ${kind} ${path}`]);
      };
      const server = await openOn(disk, { appendfsync });
      await trade(server, bank);
      await server.close();
      cuts.push([disk.afterPowerCut(), bank, bank.seen.length, 'closed']);
      for (const cut of cuts) await auditRestart(...cut);
    },
  );
});
