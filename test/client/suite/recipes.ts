import { expect, it } from 'vitest';
import { balanceKey, deductStock, RequestReusedError, stockKeys, transfer } from '../../../src/client/index.js';
import { inParallel, times } from '../support/fixture.js';
import { EVALSHA } from './scripts.js';

const MAX = 2n ** 63n - 1n;
const ACCOUNTS = times(10, (index) => `account${index}`);
const sum = (values) => values.reduce((total, value) => total + BigInt(value), 0n);

/** Gives whole numbers below a limit, the same ones on every run. */
function seededRandom(seed) {
  let state = seed;
  return (limit) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
}

/** Opens ten accounts and gives a job that makes a random transfer, and a check of the balances against the answers. */
export async function openLedger(client, other, ledger) {
  const random = seededRandom(7);
  const keys = ACCOUNTS.map((account) => balanceKey(ledger, account));
  const expected = ACCOUNTS.map(() => 1000n);
  await other.mset(keys.flatMap((key) => [key, 1000]));
  const move = async (index) => {
    const from = random(10);
    const to = (from + 1 + random(9)) % 10;
    const amount = BigInt(1 + random(400));
    const request = { ledger, from: ACCOUNTS[from], to: ACCOUNTS[to], amount, requestId: `r${index}` };
    if ((await transfer(client, request)).status !== 'transferred') return;
    expected[from] -= amount;
    expected[to] += amount;
  };
  const balances = async () => (await other.mget(keys)).map(BigInt);
  return { move, expected, balances, total: async () => sum(await balances()) };
}

export function recipeTests(t) {
  let requests = 0;
  const buy = (request, options) =>
    deductStock(t.client, { item: t.tag, buyer: 'ann', amount: 1, requestId: `r${requests++}`, ...request }, options);
  const pay = (request) =>
    transfer(t.client, { ledger: t.tag, from: 'ann', to: 'bob', amount: 1, requestId: `r${requests++}`, ...request });
  const setStock = (units) => t.other.set(stockKeys(t.tag).stock, String(units));
  const accounts = () => [balanceKey(t.tag, 'ann'), balanceKey(t.tag, 'bob')];
  const setBalances = (...amounts) => t.other.mset(accounts().flatMap((key, index) => [key, String(amounts[index])]));

  /** Every so often, loses a reply or cuts the connections that run scripts, with all that is in flight. */
  function withRandomCuts(job) {
    const random = seededRandom(11);
    return (index) => {
      if (random(300) === 0) t.relay.loseReplyTo(EVALSHA);
      if (random(1000) === 0) t.relay.cut(() => random(2) === 0);
      return job(index);
    };
  }

  it('deducts stock, and counts the sale and the buyer', async () => {
    expect(await buy()).toEqual({ status: 'unknown-item' });
    await setStock(10);
    expect(await buy({ amount: 3 })).toEqual({ status: 'deducted', remaining: 7n, sold: 3n, bought: 3n });
    expect(await buy({ amount: 8 })).toEqual({ status: 'insufficient-stock', remaining: 7n, sold: 3n, bought: 3n });
    expect(await buy({ amount: 2, limitPerBuyer: 4 })).toMatchObject({ status: 'limit-reached', bought: 3n });
    expect(await buy({ amount: 5, limitPerBuyer: 4, buyer: 'new' })).toMatchObject({ status: 'limit-reached' });
    expect(await buy({ amount: 1, limitPerBuyer: 4 })).toMatchObject({ status: 'deducted', bought: 4n });
    expect(await buy({ amount: 6, buyer: '李 |' })).toEqual({
      status: 'deducted',
      remaining: 0n,
      sold: 10n,
      bought: 6n,
    });
    expect(await t.other.hgetall(stockKeys(t.tag).buyers)).toEqual({ ann: '4', '李 |': '6' });
  });

  it('gives a resend the first answer, for the stated time', async () => {
    await setStock(1);
    const first = await buy({ requestId: 'yes' });
    const refused = await buy({ requestId: 'no' }, { keepForMs: 600_000 });
    await setStock(50);
    expect([await buy({ requestId: 'yes' }), await buy({ requestId: 'no' })]).toEqual([first, refused]);
    const { stock } = stockKeys(t.tag);
    expect(await t.other.get(stock)).toBe('50');
    expect(Math.ceil((await t.other.ttl(`${stock}:request:yes`)) / 3600)).toBe(24);
    expect(Math.ceil((await t.other.ttl(`${stock}:request:no`)) / 60)).toBe(10);
  });

  it('refuses a request id that comes back with other arguments', async () => {
    await Promise.all([setStock(9), setBalances(9, 9)]);
    await Promise.all([buy({ requestId: 'id' }), pay({ requestId: 'id' })]);
    for (const change of [{ amount: 2 }, { buyer: 'bob' }, { limitPerBuyer: 5 }]) {
      await expect(buy({ requestId: 'id', ...change })).rejects.toThrow(RequestReusedError);
    }
    await expect(pay({ requestId: 'id', from: 'bob', to: 'ann' })).rejects.toThrow(RequestReusedError);
    expect(await t.other.mget(accounts())).toEqual(['8', '10']);
  });

  it('transfers between known accounts that have the funds', async () => {
    await setBalances(100, -30);
    expect(await pay({ amount: 99 })).toEqual({ status: 'transferred', fromBalance: 1n, toBalance: 69n });
    expect(await pay({ amount: 2 })).toEqual({ status: 'insufficient-funds', fromBalance: 1n, toBalance: 69n });
    expect(await pay({ to: 'typo' })).toEqual({ status: 'unknown-account', account: 'typo' });
    expect(await pay({ from: 'nobody' })).toEqual({ status: 'unknown-account', account: 'nobody' });
    await setBalances(-500, 0);
    expect((await pay()).status).toBe('insufficient-funds');
  });

  it('is exact up to 2^63 - 1, and stops short of overflow', async () => {
    await Promise.all([setStock(MAX), setBalances(MAX - 1n, 2)]);
    expect((await pay({ amount: MAX })).status).toBe('insufficient-funds');
    expect((await pay({ amount: MAX - 1n })).status).toBe('overflow');
    expect(await pay({ amount: MAX - 2n })).toEqual({ status: 'transferred', fromBalance: 1n, toBalance: MAX });
    expect(await buy({ amount: MAX - 1n })).toMatchObject({ remaining: 1n, sold: MAX - 1n });
    await setStock(5);
    expect(await buy({ amount: 2, buyer: 'bob' })).toMatchObject({ status: 'overflow', remaining: 5n });
  });

  it('writes nothing if any key holds the wrong thing', async () => {
    const { stock, buyers } = stockKeys(t.tag);
    await Promise.all([setStock(5), t.other.set(buyers, 'not a hash')]);
    await expect(buy({ requestId: 'id' })).rejects.toThrow(/WRONGTYPE/);
    expect(await t.other.mget(stock, `${stock}:request:id`)).toEqual(['5', null]);
    for (const value of ['1.5', '', '007', '-0', ' 1', '1e3', MAX + 1n, -MAX - 2n]) {
      await setBalances(5, value);
      await expect(pay()).rejects.toThrow(`${accounts()[1]} holds a value that is not a 64-bit integer`);
      expect(await t.other.get(accounts()[0])).toBe('5');
    }
  });

  it('sells exactly 1,000 items to 10,000 purchases while connections are cut', async () => {
    await setStock(1000);
    // Each buyer tries nine times and may have one, so that sales go on for most of the run.
    const purchase = (index) => buy({ buyer: `b${Math.floor(index / 9)}`, limitPerBuyer: 1 });
    const outcomes = await inParallel(10_000, 100, withRandomCuts(purchase));
    const { stock, sold, buyers } = stockKeys(t.tag);
    expect(outcomes.filter(({ status }) => status === 'deducted')).toHaveLength(1000);
    expect(await t.other.mget(stock, sold)).toEqual(['0', '1000']);
    expect(sum(await t.other.hvals(buyers))).toBe(1000n);
    expect(t.relay.lostReplies).toBeGreaterThan(5);
  });

  it('keeps every balance right while connections are cut', async () => {
    const ledger = await openLedger(t.client, t.other, t.tag);
    await inParallel(1000, 50, withRandomCuts(ledger.move));
    expect(await ledger.balances()).toEqual(ledger.expected);
    expect(await ledger.total()).toBe(10_000n);
    expect(t.relay.lostReplies).toBeGreaterThan(0);
  });
}
