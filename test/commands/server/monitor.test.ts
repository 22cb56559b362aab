import { expect, test } from 'vitest';
import { serverForTest } from '../../helpers/server.js';

test('MONITOR shows the first 4 MB of a request', async () => {
  const server = await serverForTest();
  const [monitor, client] = [await server.connect(), await server.connect()];
  await monitor.call('MONITOR');
  await client.call('SET', 'k', 'x'.repeat(5 * 2 ** 20));
  const line = await monitor.next();
  expect(line.slice(-9)).toBe('xx" ...\r\n');
  expect(line.length - line.indexOf('xx')).toBe(4 * 2 ** 20 - 'SET k '.length + '" ...\r\n'.length);
});
