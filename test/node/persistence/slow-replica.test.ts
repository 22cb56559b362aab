import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Spool } from '../../../src/node/replication/spool.js';
import { encodeRequest } from '../../helpers/raw-client.js';
import { realFolder } from './folders.js';
import { HOURLY, openOn, until } from './harness.js';

const MB = 1024 * 1024;
/** The harness's clock runs fast, and no timeout may come to the rescue. */
const PATIENT = { 'repl-timeout': 1e6, 'shutdown-timeout': 1e6 };

test('a replica that reads nothing holds up no save, rewrite, other replica or shutdown', async () => {
  const dir = realFolder();
  const primary = await openOn(undefined, { dir, save: HOURLY, ...PATIENT });
  for (let key = 0; key < 32; key++) await primary.call('SETRANGE', key, MB, key);
  const { port } = await primary.instance.listeners.listen({});
  const stalled = connect(port, '127.0.0.1').on('error', () => {});
  onTestFinished(() => void stalled.destroy());
  stalled.write(encodeRequest(['REPLCONF', 'capa', 'eof']));
  await once(stalled, 'data');
  stalled.pause().write(encodeRequest(['PSYNC', '?', -1]));
  const isSending = async () => (await primary.call('INFO', 'replication')).includes('state=send_bulk');
  await until(isSending);

  expect(await primary.call('SAVE')).toBe('OK');
  for (const command of ['BGSAVE', 'BGREWRITEAOF']) {
    expect(await primary.call(command)).toMatch(/started/);
    await primary.idle();
  }
  const other = await openOn(undefined, { dir: realFolder(), ...PATIENT, replicaof: { host: '127.0.0.1', port } });
  await until(async () => (await other.call('INFO', 'replication')).includes('master_link_status:up'));
  expect(await other.call('MGET', 0, 31)).toEqual(await primary.call('MGET', 0, 31));
  expect(await isSending()).toBe(true);
  await primary.close();
  expect(readdirSync(dir).sort()).toEqual(['appendonlydir', 'dump.rdb']);
}, 60_000);

test('a spool holds on to only the first few megabytes, and gives everything back in order', async () => {
  const dir = realFolder();
  const spool = new Spool((await openOn(undefined, { dir, appendonly: false })).engine);
  const chunks = Array.from({ length: 24 }, (_, index) => Buffer.alloc(MB, index));
  for (const chunk of chunks) await spool.write(chunk);
  spool.end();
  const pieces = [];
  for await (const piece of spool.read()) pieces.push(piece);
  expect(pieces.filter((piece) => chunks.includes(piece))).toHaveLength(8);
  expect(Buffer.concat(pieces).equals(Buffer.concat(chunks))).toBe(true);
  expect(readdirSync(dir)).toEqual([]);
  await spool.discard();
});
