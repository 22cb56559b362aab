import { Redis } from 'ioredis';
import { Redis as Redis5 } from 'ioredis5';
import { expect, it } from 'vitest';
import { defineScript } from '../../src/client/index.js';
import { Atomis } from '../../src/index.js';
import { ADD_LUA } from './suite/scripts.js';
import { eventually, increment, times } from './support/fixture.js';

it.each([
  ['ioredis 5', Redis5],
  ['ioredis 6', Redis],
])('works through %s attached with no port, and ends with it', async (_, Client) => {
  const db = await Atomis.open();
  const admin = db.connect();
  const client = new Client(db.ioredisOptions());
  await Promise.all(times(200, (index) => increment(client, `key${index % 2}`)));
  expect(await defineScript(ADD_LUA).run(client, ['key1'], [1])).toBe(101);
  await client.quit();
  await eventually(async () => expect(await admin.call('INFO', 'clients')).toContain('connected_clients:1\r'));
  await db.close();
});
