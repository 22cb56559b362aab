import { describe, expect, onTestFinished, test } from 'vitest';
import { createEngine } from '../../../src/create-engine.js';
import { DETACHED_LINK } from '../../../src/engine/detached-link.js';
import { nodePlatform } from '../../../src/node/instance/platform.js';
import { containerForTest, numbers, runInHost, smallServerForTest } from '../../helpers/small-heap.js';

const VALUE = 'x'.repeat(4000);
const OOM = /OOM command not allowed/;

const batch = (client, argsOf) => Promise.all(numbers(1000).map((index) => client.call(...argsOf(index))));

/** Sends up to 200 MB, and gives the first error. */
async function flood(client, argsOf) {
  for (const round of numbers(50)) {
    const replies = await batch(client, (index) => argsOf(`${round}:${index}`));
    const refusal = replies.find((reply) => reply instanceof Error);
    if (refusal) return refusal.message;
  }
}

const figureOf = async (client, name) => Number((await client.call('INFO', 'memory')).match(`\n${name}:(.*)\r`)[1]);

describe('a server in a container', { timeout: 60_000 }, () => {
  const connect = async () => (await containerForTest(192)).connect();

  test('refuses writes, goes on reading, and recovers when keys are deleted', async () => {
    const client = await connect();
    expect(await flood(client, (key) => ['SET', key, VALUE])).toMatch(OOM);
    expect(await client.call('DBSIZE')).toBeGreaterThan(12_000);
    expect(await client.call('GET', '0:0')).toBe(VALUE);
    for (const round of numbers(6)) await batch(client, (index) => ['DEL', `${round}:${index}`]);
    expect(await client.call('SET', 'again', VALUE)).toBe('OK');
  });

  test('is not misled by garbage', async () => {
    const client = await connect();
    const churn = "for i = 1, 500 do redis.call('SET', i, string.upper(ARGV[1] .. i)) end return 'done'";
    for (const _ of numbers(100)) expect(await client.call('EVAL', churn, 0, VALUE)).toBe('done');
  });
});

describe('a server with a small heap', { timeout: 60_000 }, () => {
  test('holds more data than its heap, and gives the memory back when it is deleted', async () => {
    const client = await (await smallServerForTest()).connect();
    for (const key of numbers(10)) expect(await client.call('SETRANGE', key, 1e7 - 1, 'x')).toBe(1e7);
    const figures = ['used_memory_dataset', 'used_memory', 'allocator_active', 'heap_external'];
    for (const name of figures) expect(await figureOf(client, name), name).toBeGreaterThanOrEqual(1e8);
    await client.call('FLUSHALL');
    await expect.poll(() => figureOf(client, 'heap_external'), { interval: 300, timeout: 3000 }).toBeLessThan(2e7);
  });

  test.each([4000, 88_000])('stops a queue of %i-byte values that grows without end', async (length) => {
    const client = await (await smallServerForTest()).connect();
    await client.call('MULTI');
    expect(await flood(client, () => ['ECHO', 'x'.repeat(length)])).toMatch(OOM);
    expect((await client.call('EXEC')).message).toMatch(/^EXECABORT/);
    await expect.poll(() => client.call('SET', 'after', VALUE), { timeout: 20_000 }).toBe('OK');
  });
});

test('an embedded loop that never lets a timer run gets an error, and its host lives on', { timeout: 60_000 }, () => {
  const code = `
    process.constrainedMemory = () => 192 * 2 ** 20;
    try {
      for (let index = 0; index < 1e5; index++) await conn.call('SET', index, Buffer.alloc(5000));
    } catch (thrown) {
      await conn.call('FLUSHALL');
      console.log(thrown.message, await conn.call('SET', 'a', 1), typeof gc);
    }`;
  expect(runInHost(code)).toMatch(/^OOM .* OK undefined$/);
});

test("buffers outside the heap count against the machine's memory", () => {
  const heap = () => ({ usedBytes: 0, limitBytes: 1e9, externalBytes: engine.store.usedBytes, machineBytes: 1e7 });
  const engine = createEngine({ ...nodePlatform(() => {}), heap, collectGarbage() {} });
  onTestFinished(() => engine.close());
  const client = engine.connect(DETACHED_LINK);
  const grow = (key) => engine.dispatcher.execute(client, ['SETRANGE', key, '999999', 'x']);
  expect(Array.from('abcdefghij', grow).at(-1).message).toMatch(/^OOM/);
  expect(engine.store.usedBytes).toBeLessThan(1e7);
});
