import { expect, test } from 'vitest';
import { slotOf } from '../../../src/support/slots.js';
import { serverForTest } from '../../helpers/server.js';

const IN_CLUSTER = { 'cluster-enabled': true };

test('slots follow the tag, unless it is empty', () => {
  // The first is the published check value of CRC-16/XMODEM.
  expect(['123456789', 'x{123456789}{y}', '{}{a}', ''].map(slotOf)).toEqual([0x31c3, 0x31c3, 13650, 0]);
});

test('the node gives the address that the client reached, or the one that is announced', async () => {
  const { port, connect } = await serverForTest(IN_CLUSTER);
  const client = await connect();
  const id = await client.call('CLUSTER', 'MYID');
  expect(await client.call('CLUSTER', 'SLOTS')).toEqual([[0, 16383, ['127.0.0.1', port, id, []]]]);
  await client.call('CONFIG', 'SET', 'cluster-announce-ip', '192.0.2.1', 'cluster-announce-port', 7000);
  expect(await client.call('CLUSTER', 'NODES')).toBe(
    `${id} 192.0.2.1:7000@0 myself,master - 0 0 0 connected 0-16383\n`,
  );
});

test('keys of two slots are refused in a command, a transaction and a script', async () => {
  const client = await (await serverForTest(IN_CLUSTER)).connect();
  expect(await client.send('MSET', 'a', 1, 'b', 1)).toMatch(/^-CROSSSLOT/);
  for (const request of ['MULTI', 'SET a 1', 'SET b 1']) await client.call(...request.split(' '));
  expect(await client.send('EXEC')).toMatch(/^-CROSSSLOT/);
  expect(await client.send('EVAL', "#!lua\nredis.call('set', 'b', 1)", 1, 'a')).toMatch(/do not hash to the same slot/);
  expect(await client.call('DBSIZE')).toBe(0);
  expect(await client.call('MSET', '{a}1', 1, '{a}2', 1)).toBe('OK');
});

test('the keys in the conditions of EXEC share the slot of the queue', async () => {
  const client = await (await serverForTest(IN_CLUSTER)).connect();
  const incrementIf = async (key) => {
    await client.call('MULTI');
    await client.call('INCR', '{a}count');
    return client.send('EXEC', 'IFEQ', key, 'yes');
  };
  for (const key of ['a', 'b']) await client.call('SET', key, 'yes');
  expect(await incrementIf('b')).toMatch(/^-CROSSSLOT/);
  expect(await incrementIf('a')).toBe('*1\r\n:1\r\n');
});

test('what needs other nodes is refused', async () => {
  const client = await (await serverForTest(IN_CLUSTER)).connect();
  expect(await client.send('CLUSTER', 'forget', 'x')).toMatch(/^-ERR CLUSTER FORGET is not supported/);
});
