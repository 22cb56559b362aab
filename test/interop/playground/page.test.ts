import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { launchChromium, startPlayground } from './browser.js';

let playground;
let browser;
let page;
const complaints = [];

beforeAll(async () => {
  playground = await startPlayground();
  browser = await launchChromium();
  page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
  page.on('pageerror', (thrown) => complaints.push(thrown.stack));
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('request', (request) => request.url().startsWith(playground.url) || complaints.push(request.url()));
  await page.goto(playground.url);
});
afterEach(() => expect(complaints.splice(0)).toEqual([]));
afterAll(async () => {
  await browser?.close();
  await playground?.stop();
});

const card = (name) => page.getByRole('region', { name, exact: true });
const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
const choose = (name) => page.getByRole('radio', { name, exact: true }).check();
const open = (name) => page.getByRole('link', { name }).click();
const textOf = (place) => expect.poll(async () => (await place.innerText()).replace(/\s+/g, ' '), { timeout: 20_000 });

async function type(name, ...lines) {
  const prompt = page.getByLabel(`Command for console ${name}`);
  for (const line of lines) {
    await prompt.fill(line);
    await prompt.press('Enter');
  }
}

describe('the last item', () => {
  test('the bad order sells it twice', async () => {
    await press('Play the bad order');
    await textOf(card('Server')).toContain('stock -1 orders Ann, Bob Sold twice.');
  });

  test('stepping by hand shows the queue, the broken watch and the retry', async () => {
    await choose('WATCH');
    for (let step = 0; step < 5; step++) await press('Step Bob');
    await textOf(card('Bob')).toContain('Watch stock Queue DECR stock RPUSH orders Bob');
    for (let step = 0; step < 6; step++) await press('Step Ann');
    await textOf(card('Bob')).toContain('broken: stock changed');
    for (let step = 0; step < 4; step++) await press('Step Bob');
    await textOf(card('What the server ran')).toMatch(/Ann EXEC → \[0, 1\].*breaks the watch 12 Bob EXEC → \(nil\)/);
    await textOf(card('Server')).toContain('stock 0 orders Ann Sold once.');
    await press('Reset');
    await textOf(card('Server')).toContain('stock 1 orders none');
  });

  test.each([
    ['GET then DECR', /Race found\..*Sold twice/],
    ['MULTI alone', /Race found\..*Sold twice/],
    ['WATCH', /Safe in every order/],
    ['Lua', /Safe in every order\. 2 orders were run/],
  ])('the search judges %s', async (strategy, verdict) => {
    await choose(strategy);
    await press('Search all orders');
    await textOf(page.getByRole('main')).toMatch(verdict);
  });
});

describe('what an error leaves behind', () => {
  beforeAll(() => open('Errors'));
  const NONE = 'ann "100" "100" bob "0" "0" ledger (nil) (nil)';
  const FIRST = 'ann "100" "70" bob "0" "0" ledger (nil) (nil)';
  const BOTH = 'ann "100" "70" bob "0" "0" ledger (nil) [paid]';

  test.each([
    ['Runtime error', 'redis.call', 'Plain, as in Redis', BOTH, FIRST],
    ['Runtime error', 'redis.call', 'Atomic', NONE, NONE],
    ['Runtime error', 'redis.pcall', 'Atomic', NONE, BOTH],
    ['Runtime error', 'redis.pcall', 'Plain, as in Redis', BOTH, BOTH],
    ['Queueing error', 'redis.pcall', 'Plain, as in Redis', NONE, BOTH],
    ['Queueing error', 'redis.pcall', 'Atomic', NONE, BOTH],
    ['Queueing error', 'redis.call', 'Atomic', NONE, NONE],
    ['Queueing error', 'redis.call', 'Plain, as in Redis', NONE, FIRST],
  ])('%s, %s, %s', async (fault, caller, mode, ofTransaction, ofScript) => {
    for (const option of [fault, caller, mode]) await choose(option);
    await textOf(card('Transaction')).toContain(ofTransaction);
    await textOf(card('Script')).toContain(ofScript);
  });
});

describe('two consoles', () => {
  beforeAll(() => open('Consoles'));

  test('show Chinese, markup and binary as text', async () => {
    await press('Empty instance');
    await type('A', 'MSET 城市 北京 "<img src=x>" "<b>hi</b>" __proto__ "\\xff\\x00"', 'GET "open');
    await type('B', 'MGET 城市 "<img src=x>" __proto__');
    await textOf(card('Console B')).toContain('1) "北京" 2) "<b>hi</b>" 3) "\\xff\\x00"');
    await textOf(card('Console A')).toContain('Not sent, since its quotes do not pair up');
    await textOf(card('Keys')).toContain('"<img src=x>" "<b>hi</b>" string __proto__ "\\xff\\x00" string 城市 "北京"');
  });

  test('the keys follow every type, and expiry', async () => {
    await press('Empty instance');
    await type('A', 'HSET h f v', 'SADD s m', 'ZADD z 1.5 m', 'XADD x 1-1 f v', 'SETRANGE r 0 茶');
    await type(
      'A',
      `EVAL "return redis.call('RESTORE', 'y', 0, redis.call('DUMP', 'x'))" 0`,
      'SELECT 1',
      'SETEX t 99 v',
    );
    await textOf(card('Keys')).toMatch(
      /h \[f: v\] hash r "茶" string s \[m\] set x \[1-1\] stream y \[1-1\] stream z \[m: 1.5\] zset t db 1 "v" string \d+ s left/,
    );
    await type('A', 'PEXPIRE t 200');
    await textOf(card('Keys')).toContain('6 keys');
  });

  test('a blocked console is woken by the other, or reconnects', async () => {
    await press('Empty instance');
    await type('A', 'BLPOP jobs 0', 'ECHO next', 'BLPOP jobs 0');
    await textOf(card('Console A')).toContain('with 2 more to send');
    await type('B', 'RPUSH jobs one');
    await textOf(card('Console A')).toContain('1) "jobs" 2) "one" ECHO next "next" BLPOP jobs 0 Waiting');
    await press('Reconnect');
    await type('A', 'SUBSCRIBE news');
    await type('B', 'PUBLISH news 你好');
    await textOf(card('Console A')).toContain('1) "message" 2) "news" 3) "你好"');
  });

  test('WHY names the key and the writer, and DOCTOR the pitfalls', async () => {
    await press('A broken watch');
    await press('WHY', card('Console A'));
    await textOf(card('Console A')).toMatch(/EXEC \(nil\).*"key" => "seats".*"client-name" => "B"/);
    await press('Two mistakes');
    await press('DOCTOR', card('Console B'));
    await textOf(card('Console B')).toMatch(/half-applied.*lost-fraction/);
  });

  test('a runaway script is killed from the other console', async () => {
    await press('A runaway script');
    await type('B', 'PING');
    await textOf(card('Console B')).toContain('(error) BUSY');
    await press('SCRIPT KILL', card('Console B'));
    await textOf(card('Console A')).toContain('Script killed by user');
    await type('A', 'PING');
    await textOf(card('Console A')).toContain('PONG');
  });

  test('the keyboard runs a script, leaves the editor and recalls a command', async () => {
    await press('A sale in Lua');
    await page.getByLabel('Lua source').press('ControlOrMeta+a');
    await page.keyboard.insertText("return ARGV[1] .. '好'");
    await page.keyboard.press('ControlOrMeta+Enter');
    await textOf(card('Console A')).toContain('"小明好"');
    await page.keyboard.press('Tab');
    await textOf(page.locator('label:focus-within')).toContain('KEYS');
    await page.getByLabel('Command for console A').press('ArrowUp');
    expect(await page.getByLabel('Command for console A').inputValue()).toBe('SET {茶}:库存 3');
  });
});

test('no page scrolls sideways at 360 px, and each scheme has its colours', async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  await type('A', `SET ${'k'.repeat(200)} ${'长'.repeat(200)}`);
  for (const name of ['The last item', 'Errors', 'Consoles']) {
    await open(name);
    await textOf(page.locator('nav [aria-current]')).toBe(name);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  }
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
});
