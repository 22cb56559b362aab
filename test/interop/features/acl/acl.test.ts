import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { categoriesIn } from '../../../../src/features/acl/categories.js';
import { commandsOf } from '../../../helpers/compat.js';
import { startRedis } from '../../../helpers/processes.js';
import { RawClient } from '../../../helpers/raw-client.js';
import { serverForTest } from '../../../helpers/server.js';

const signed = (names) => names.flatMap((name) => [`+${name}`, `-${name}`]);

const selectorRule = fc.oneof(
  fc.constantFrom(...signed([...categoriesIn(commandsOf('redis-7.0')), 'all'].map((category) => `@${category}`))),
  fc.constantFrom(...signed('get set copy client client|id select select|1 xinfo xinfo|stream publish'.split(' '))),
  fc.constantFrom(...'~a* %R~a* %W~a* %R~b %W~? allkeys resetkeys &a* &b allchannels resetchannels'.split(' ')),
  fc.constant('+@all'),
);
const selector = fc.array(selectorRule, { maxLength: 4 }).map((rules) => `(${rules.join(' ')})`);
const rules = fc.array(fc.oneof({ arbitrary: selectorRule, weight: 6 }, { arbitrary: selector, weight: 1 }));

const REQUESTS = (
  'GET a; GET b; SET a 1; SET b 1 GET; COPY a b; COPY b c; EXISTS a b c; DEL a b; LMOVE a b LEFT LEFT; SORT a STORE b; ' +
  'BITFIELD a GET u4 0; BITFIELD a SET u4 0 1; ZUNIONSTORE a 2 b c; XREAD STREAMS a b 0 0; XINFO STREAM b; XINFO HELP; ' +
  'GEORADIUS a 0 0 1 m STORE b; EVAL x 1 a; EVAL_RO x 1 b; SELECT 0; SELECT 1; CLIENT ID; CLIENT LIST; FLUSHALL; ' +
  'PUBLISH ab x; SPUBLISH b x; SUBSCRIBE a b c; PSUBSCRIBE a*; PSUBSCRIBE ab*; SUNSUBSCRIBE c; WATCH a; AUTH x'
).split('; ');

async function verdicts(client, userRules) {
  await client.call('ACL', 'DELUSER', 'u');
  const created = await client.send('ACL', 'SETUSER', 'u', ...userRules);
  const asked = REQUESTS.map(async (text) => `${text}: ${await client.send('ACL', 'DRYRUN', 'u', ...text.split(' '))}`);
  return [created, ...(await Promise.all(asked))];
}

test('random rules allow what they allow in Redis, and so do both servers’ descriptions of them', async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const ours = await (await serverForTest({ compat: 'redis-7.0' })).connect();
  const theirs = await RawClient.connect(redis.port);
  const property = fc.asyncProperty(rules, async (userRules) => {
    const expected = await verdicts(theirs, userRules);
    expect(await verdicts(ours, userRules)).toEqual(expected);
    const lines = [...(await ours.call('ACL', 'LIST')), ...(await theirs.call('ACL', 'LIST'))];
    for (const line of lines.filter((user) => user.startsWith('user u '))) {
      expect(await verdicts(ours, line.split(' ').slice(2)), line).toEqual(expected);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.ACL_RUNS ?? 150) });
});
