import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { checkLua } from '../../src/lua-tools/check.js';
import { bytesFromText } from '../../src/support/bytes.js';

const require = createRequire(import.meta.url);

async function rateLimiterScripts() {
  const sent = [];
  const storeClient = {
    defineCommand: (_name, { lua }) => sent.push(lua),
    functionLoad: async (source) => {
      sent.push(String(source));
      return /name=(\w+)/.exec(source)[1];
    },
  };
  const limiters = require('rate-limiter-flexible');
  const options = { storeClient, points: 1, duration: 1 };
  new limiters.RateLimiterRedis(options);
  new limiters.RateLimiterValkey(options);
  await new limiters.RateLimiterValkeyGlide(options)._loadScripts();
  return sent;
}

test.each([
  ['BullMQ', 50, () => Object.values(require('bullmq/dist/cjs/scripts/index.js')).map(({ content }) => content)],
  ['rate-limiter-flexible', 4, rateLimiterScripts],
  ['redlock', 3, () => Object.values(new (require('redlock'))([{}]).scripts).map(({ value }) => value)],
])('the scripts of %s have no error', async (_name, leastCount, scriptsOf) => {
  const scripts = (await scriptsOf()).map(bytesFromText);
  expect(scripts.length).toBeGreaterThanOrEqual(leastCount);
  for (const compat of ['redis-7.0', 'redis-8.8', 'valkey-9']) {
    const errorsOf = (script) => checkLua(script, compat).filter(({ severity }) => severity === 'error');
    // The limiters for Valkey use its `server` table.
    const meant = scripts.filter((script) => compat === 'valkey-9' || !script.includes('server.call('));
    expect(meant.flatMap(errorsOf)).toEqual([]);
  }
  // The checker does see their calls.
  const spoiled = scripts.map((script) => script.replace(/call\((["'])/g, 'call($1X'));
  const caught = spoiled.filter((script) =>
    checkLua(script, 'valkey-9').some(({ rule }) => rule === 'unknown-command'),
  );
  expect(caught.length).toBeGreaterThanOrEqual(leastCount);
});
