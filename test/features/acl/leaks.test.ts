import { expect, test } from 'vitest';
import { embeddedForTest, send } from '../../helpers/embedded.js';

/** `a` is logged in with these key rules, and `b` may do anything. */
async function withUser(keyRules) {
  const { db, a, b } = await embeddedForTest();
  await send(a, `ACL SETUSER u on >p +@all ${keyRules}`, 'AUTH u p');
  return { db, a, b };
}

test.each(['NX k', 'XX k', 'IFEQ k v', 'IFNE k v', 'ATOMIC NX own xx k'])(
  'EXEC %s tells a user who may only write the key nothing about it',
  async (conditions) => {
    const { a, b } = await withUser('%W~* ~own');
    const probe = async () => [String(await send(a, 'MULTI', 'SET ran 1', `EXEC ${conditions}`)), await a.why()];
    const whenMissing = await probe();
    await send(b, 'SET k v');
    expect(await probe()).toEqual(whenMissing);
    expect(whenMissing[0]).toMatch(/EXECABORT .*NOPERM .* a key/);
    expect(await send(b, 'EXISTS ran')).toBe(0);
  },
);

test('permission to read is enough for a condition', async () => {
  const { a } = await withUser('%R~k');
  expect(await send(a, 'MULTI', 'PING', 'EXEC NX k')).toEqual(['PONG']);
  expect(await send(a, 'MULTI', 'PING', 'EXEC XX k')).toBeNull();
});

test.each([
  ['expiry', ({ db }) => db.clock.advance(60_001)],
  ['flush', ({ b }) => send(b, 'FLUSHALL')],
])('ATOMIS WHY does not tell of the %s of a key that the user may not read', async (cause, change) => {
  const causeSeenWith = async (keyRules) => {
    const { db, a, b } = await withUser(keyRules);
    await send(b, 'SET k v EX 60');
    await send(a, 'WATCH k');
    await change({ db, b });
    return (await a.transaction([['PING']])).reason.cause;
  };
  expect([await causeSeenWith('~*'), await causeSeenWith('%W~*')]).toEqual([cause, 'write']);
});

test.each(['%W~*', '~own'])('ATOMIS DOCTOR names no keys to a user with %s', async (keyRules) => {
  const { a, b } = await withUser(keyRules);
  await send(b, 'WATCH token:s3cret', 'SET token:s3cret 1');
  expect(await send(b, 'ATOMIS DOCTOR')).toContain('token:s3cret');
  const report = await send(a, 'ATOMIS DOCTOR');
  expect(report).toContain('[watch-without-multi]: 1');
  expect(report).not.toContain('s3cret');
});
