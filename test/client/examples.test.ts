import { expect, it } from 'vitest';
import { exampleTests, runNode } from './suite/examples.js';
import { startEmbedded } from './support/embedded.js';
import { useTarget } from './support/fixture.js';

const target = useTarget(startEmbedded);

exampleTests(() => undefined);

it('does not keep the process alive with idle connections, nor let it end under a busy one', async () => {
  // A lazy client that is never connected never ends either.
  const program = `
    const { defineScript, transact } = require('atomis/client');
    const redis = new (require('ioredis').Redis)(process.env.REDIS_URL, { lazyConnect: true });
    (async () => {
      for (const round of [1, 2]) {
        await transact(redis, ['count'], (_, multi) => multi.incr('count'));
        console.log(await defineScript("return redis.call('GET', KEYS[1])").run(redis, ['count'], []));
      }
    })();`;
  expect(await runNode(['--input-type=commonjs', '-e', program], `redis://127.0.0.1:${target.ports[0]}`)).toBe('1\n2');
});
