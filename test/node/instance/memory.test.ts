import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { createEngine } from '../../../src/create-engine.js';
import { DETACHED_LINK } from '../../../src/engine/detached-link.js';
import { nodePlatform } from '../../../src/node/instance/platform.js';
import { ATOMIS_CLI, startServer } from '../../helpers/processes.js';
import { RawClient } from '../../helpers/raw-client.js';

const SMALL_HEAP = '--max-old-space-size=64';
const VALUE = 'x'.repeat(4000);
const OOM = /OOM command not allowed/;

describe('a server with a small heap', () => {
  let server;
  let client;

  beforeAll(async () => {
    server = await startServer([process.execPath, SMALL_HEAP, ATOMIS_CLI], ['--appendonly', 'no', '--save', '']);
    client = await RawClient.connect(server.port);
  });
  afterAll(() => server.stop());
  beforeEach(async () => expect(await client.call('FLUSHALL')).toBe('OK'));

  const batch = (argsOf) => Promise.all(Array.from({ length: 1000 }, (_, index) => client.call(...argsOf(index))));

  /** Sends up to 200 MB, and gives the first error. */
  async function flood(argsOf) {
    for (let round = 0; round < 50; round++) {
      const refusal = (await batch((index) => argsOf(`${round}:${index}`))).find((reply) => reply instanceof Error);
      if (refusal) return refusal.message;
    }
  }

  test('refuses writes, goes on reading, and recovers when keys are deleted', async () => {
    expect(await flood((key) => ['SET', key, VALUE])).toMatch(OOM);
    expect(await client.call('DBSIZE')).toBeGreaterThan(6000);
    expect(await client.call('GET', '0:0')).toBe(VALUE);
    for (const round of [0, 1, 2, 3]) await batch((index) => ['DEL', `${round}:${index}`]);
    expect(await client.call('SET', 'again', VALUE)).toBe('OK');
  });

  test('refuses values that pack badly into the pages of the heap', async () => {
    const value = 'x'.repeat(88_000);
    let reply = 'OK';
    for (let key = 0; reply === 'OK'; key++) reply = await client.call('SET', key, value);
    expect(reply.message).toMatch(OOM);
  });

  test('is not misled by garbage', async () => {
    const churn = "for i = 1, 50000 do redis.call('SET', i % 4000, string.upper(ARGV[1] .. i)) end return 'done'";
    expect(await client.call('EVAL', churn, 0, VALUE)).toBe('done');
    expect(await client.call('SET', 'after', VALUE)).toBe('OK');
  });

  test('stops a script that writes without end', async () => {
    const fill = "for i = 1, 1e8 do redis.call('HSET', i, 'field', i) end";
    expect((await client.call('EVAL', fill, 0)).message).toMatch(/OOM|not enough memory/);
  });

  test('stops a queue that grows without end', async () => {
    await client.call('MULTI');
    expect(await flood(() => ['ECHO', VALUE])).toMatch(OOM);
    expect((await client.call('EXEC')).message).toMatch(/^EXECABORT/);
    await expect.poll(() => client.call('SET', 'after', VALUE), { timeout: 20_000 }).toBe('OK');
  });

  test('stops a small transaction that copies a lot', async () => {
    await client.call('EVAL', "for i = 1, 20000 do redis.call('SADD', 'set', i) end", 0);
    await client.call('MULTI');
    await batch((index) => ['COPY', 'set', index]);
    const replies = await client.call('EXEC');
    expect([replies[0], replies.at(-1).message]).toEqual([1, expect.stringMatching(/^OOM/)]);
  });
});

test('an embedded loop that never lets a timer run gets an error, and its host lives on', () => {
  const program = `
    const { Atomis } = await import(${JSON.stringify(new URL('../../../dist/index.js', import.meta.url))});
    const conn = (await Atomis.open()).connect();
    try {
      for (let index = 0; ; index++) await conn.call('SET', index, Buffer.alloc(500));
    } catch (thrown) {
      await conn.call('FLUSHALL');
      console.log(thrown.message, await conn.call('SET', 'a', 1), typeof gc);
    }`;
  const { stdout } = spawnSync(process.execPath, [SMALL_HEAP, '--input-type=module', '-e', program], {
    encoding: 'utf8',
  });
  expect(stdout).toMatch(/^OOM .* OK undefined\n$/);
});

test("buffers outside the heap count against the machine's memory", () => {
  const heap = () => ({ usedBytes: 0, limitBytes: 1e9, externalBytes: engine.store.usedBytes, machineBytes: 1e7 });
  const engine = createEngine({ ...nodePlatform(() => {}), heap, collectGarbage() {} });
  onTestFinished(() => engine.close());
  const client = engine.connect(DETACHED_LINK);
  const grow = (key) => engine.dispatcher.execute(client, ['SETRANGE', key, '999999', 'x']);
  expect(Array.from('abcdefghij', grow).at(-1).message).toMatch(OOM);
  expect(engine.store.usedBytes).toBeLessThan(1e7);
});
