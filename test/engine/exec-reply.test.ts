import { expect, test } from 'vitest';
import { connected } from '../helpers/connected.js';

async function execOf(client, ...requests) {
  for (const request of ['MULTI', ...requests]) await client.send(...request.split(' '));
  return client.send('EXEC');
}

test('HELLO inside MULTI changes the protocol only from there on', async () => {
  const { client } = await connected();
  const reply = await execOf(client, 'GET none', 'HELLO 3', 'GET none', 'HELLO 2', 'GET none');
  expect(reply).toMatch(/^\*5\r\n\$-1\r\n%7\r\n.*\r\n_\r\n\*14\r\n.*\r\n\$-1\r\n$/s);
});

const MESSAGE = '>3\r\n$7\r\nmessage\r\n$1\r\nc\r\n$1\r\nm\r\n';

test.for([
  ['redis-7.0', [`*3\r\n+PONG\r\n${MESSAGE}:1\r\n`, '+PONG\r\n'], [MESSAGE, ':1\r\n']],
  ['redis-8.8', ['*3\r\n+PONG\r\n:1\r\n+PONG\r\n', MESSAGE], [':1\r\n', MESSAGE]],
])("a connection's own message comes where it does in %s", async ([compat, inExec, alone]) => {
  const { client } = await connected({ compat });
  await client.send('HELLO', 3);
  await client.send('SUBSCRIBE', 'c');
  expect([await execOf(client, 'PING', 'PUBLISH c m', 'PING'), await client.next()]).toEqual(inExec);
  expect([await client.send('PUBLISH', 'c', 'm'), await client.next()]).toEqual(alone);
});
