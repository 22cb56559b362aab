// What Bun and Deno must be able to do with the embedded API.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import process from 'node:process';
import { Atomis } from 'atomis';
import { explore } from 'atomis/testing';

await assert.rejects(explore({}), /explore needs Node/);

const [dir] = process.argv.slice(2);
const first = await Atomis.open({ dir });
const sum = 'local sum = 0 for i = 1, 1e7 do sum = sum + i % 7 end return redis.call("INCRBY", KEYS[1], sum)';
assert.equal(await first.connect().call('EVAL', sum, 1, 'sum'), 29_999_997);
await first.connect().call('SAVE');
await first.close();

const second = await Atomis.open({ dir });
const { port, host } = await second.listen();
const socket = connect(port, host);
socket.write('GET sum\r\n');
console.log(String(await once(socket, 'data')).split('\r\n')[1]);
socket.destroy();
await second.close();
