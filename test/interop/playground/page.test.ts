import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { launchChromium, startPlayground } from './browser.js';

let playground;
let browser;
let page;
const complaints = [];

beforeAll(async () => {
  playground = await startPlayground();
  browser = await launchChromium();
  page = await browser.newPage({ viewport: DESKTOP });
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

const ATOMIC = 'Atomic, only in Atomis';
const DESKTOP = { width: 1280, height: 800 };

const card = (name) => page.getByRole('region', { name, exact: true });
const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
const choose = (name) => page.getByRole('radio', { name, exact: true }).check();
const open = (name) => page.getByRole('link', { name }).click();
const textOf = (place) =>
  expect.poll(async () => (await place.innerText()).replace(/\s+/g, ' '), { timeout: 20_000, interval: 20 });

/** Whether the first line of something can be seen, with no scrolling. */
const startIsInView = (place) =>
  expect
    .poll(
      () =>
        place.evaluate((element) => {
          const { left, top } = element.getBoundingClientRect();
          return element.contains(document.elementFromPoint(left + 8, top + 8));
        }),
      { timeout: 10_000 },
    )
    .toBe(true);

async function write(source) {
  await page.getByLabel('Lua source').press('ControlOrMeta+a');
  await page.keyboard.insertText(source);
}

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
    await textOf(card('Server')).toContain("Bob's EXEC was nil and ran nothing, because Ann changed the stock");
    await startIsInView(card('Server').getByRole('status'));
    await textOf(card('Bob')).toContain('-- only if 0: UNWATCH');
    await press('Reset');
    await textOf(card('Server')).toContain('stock 1 orders none');
  });

  test('the next command is marked in forced colours', async () => {
    await page.emulateMedia({ forcedColors: 'active' });
    const outline = await card('Ann')
      .locator('[aria-current]')
      .evaluate((line) => getComputedStyle(line).outlineStyle);
    await page.emulateMedia({ forcedColors: 'none' });
    expect(outline).toBe('solid');
  });

  test.each([
    ['GET then DECR', /Race found\..*Sold twice/],
    ['MULTI alone', /Race found\. Here is the simplest order.*Sold twice/],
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
    ['Runtime error', 'redis.call', ATOMIC, NONE, NONE],
    ['Runtime error', 'redis.pcall', ATOMIC, NONE, BOTH],
    ['Runtime error', 'redis.pcall', 'Plain, as in Redis', BOTH, BOTH],
    ['Queueing error', 'redis.pcall', 'Plain, as in Redis', NONE, BOTH],
    ['Queueing error', 'redis.pcall', ATOMIC, NONE, BOTH],
    ['Queueing error', 'redis.call', ATOMIC, NONE, NONE],
    ['Queueing error', 'redis.call', 'Plain, as in Redis', NONE, FIRST],
  ])('%s, %s, %s', async (fault, caller, mode, ofTransaction, ofScript) => {
    for (const option of [fault, caller, mode]) await choose(option);
    await textOf(card('Transaction')).toContain(ofTransaction);
    await textOf(card('Script')).toContain(ofScript);
  });
});

test('choices are in the URL, and agree with the results after Back', async () => {
  for (const option of ['Queueing error', ATOMIC]) await choose(option);
  expect(Object.fromEntries(new URL(page.url()).searchParams)).toMatchObject({ fault: 'queueing', mode: 'atomic' });
  await page.goto('about:blank');
  await page.goBack();
  await textOf(card('Transaction')).toMatch(/cannot be queued.*EXEC ATOMIC/);
  await textOf(page.getByRole('main')).toContain('Redis and Valkey have no rollback');
  await textOf(page.locator('#page-errors label:has(:checked)').first()).toBe('Queueing error');
  expect(await page.title()).toBe('Errors · Atomis playground');
  await open('The last item');
  await textOf(page.locator('#page-race label:has(:checked)')).toBe('Lua');
  await textOf(card('Ann')).toContain('EVAL script');
  expect(await page.title()).toBe('The last item · Atomis playground');
});

describe('two consoles', () => {
  beforeAll(() => open('Consoles'));

  test('show Chinese, markup and binary as text', async () => {
    await press('Empty instance');
    await type('A', 'MSET 城市 北京 "<img src=x>" "<b>hi</b>" __proto__ "\\xff\\x00"', 'GET "open');
    await type('B', 'MGET 城市 "<img src=x>" __proto__');
    await textOf(card('Console B')).toContain('1) "北京" 2) "<b>hi</b>" 3) "\\xff\\x00"');
    await textOf(card('Console A')).toContain('Not sent: GET "open');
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
    await startIsInView(card('Console B').getByText('ATOMIS DOCTOR', { exact: true }));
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
    await write("return ARGV[1] .. '好'");
    await page.keyboard.press('ControlOrMeta+Enter');
    await textOf(card('Console A')).toContain('"小明好"');
    await page.keyboard.press('Tab');
    await textOf(page.locator('label:focus-within')).toContain('KEYS');
    await page.getByLabel('Command for console A').press('ArrowUp');
    expect(await page.getByLabel('Command for console A').inputValue()).toBe('SET {茶}:库存 3');
  });
});

describe('a console', () => {
  beforeEach(() => press('Empty instance'));

  test('runs each pasted line as a command', async () => {
    await type('A', 'MSET tmp 1 stock 10', 'DEL tmp\r\nGET stock\n', 'WATCH stock\nMULTI\n\nDECR stock\nEXEC');
    await textOf(card('Console A')).toMatch(/DEL tmp \(integer\) 1 GET stock "10".*EXEC 1\) \(integer\) 9/);
  });

  test('names what it drops at Ctrl+C, and shows its state in the prompt', async () => {
    await type('A', 'BLPOP jobs 0\nSET lost 1');
    await page.keyboard.press('Control+c');
    await textOf(card('Console A')).toContain('Not sent: SET lost 1 The connection closed');
    await type('A', 'SELECT 2\nSUBSCRIBE news');
    await textOf(card('Console A')).toContain('A[2](subscribed)>');
    await page.keyboard.press('Control+c');
    await textOf(card('Console A')).toContain('This is a new one. A>');
  });

  test('knows help and clear', async () => {
    await type('A', 'help\nhelp script kill\nhelp nothing');
    await textOf(card('Console A')).toMatch(/clears this console.*script\|kill.*summary.*no such command/);
    await type('A', 'CLEAR');
    await textOf(card('Console A')).toContain('Commands and their replies appear here.');
  });

  test('shows the first keys by name, of however many', async () => {
    await type('A', `EVAL "for i = 1, 450 do redis.call('SET', 'k' .. 1000 - i, i) end" 0`, 'SET aaa 1');
    await textOf(card('Keys')).toMatch(/100 of 451 keys Key Value Type aaa "1" string k550 .* k648 "352" string ?$/);
  });

  test('cuts a huge reply and a flood of messages, and refuses what passes its memory', async () => {
    await type('A', 'SETRANGE big 400000000 x\nSETRANGE big 99999999 x\nGET big\nDEL big\nSUBSCRIBE news');
    await textOf(card('Console A')).toMatch(/400000000 x \(error\) OOM.*… \(100000000 bytes\)/);
    await type('B', `EVAL "for i = 1, 200000 do redis.call('PUBLISH', 'news', i) end" 0`);
    await textOf(card('Console A')).toMatch(/199710 earlier entries are not shown.*"200000"/);
  });

  test('draws a bounded amount of text, however long the replies', async () => {
    await type('A', `EVAL "local t = {} for i = 1, 400 do t[i] = string.rep('x', 16000) end return t" 0`);
    await textOf(card('Console A')).toContain('… (cut here)');
    expect((await card('Console A').innerText()).length).toBeLessThan(101_000);
  });

  test('answers as the server that is chosen', async () => {
    await page.getByLabel('Answer as').selectOption('redis-7.0');
    await type('A', 'HEXPIRE h 1 FIELDS 1 f');
    await textOf(card('Console A')).toContain("unknown command 'HEXPIRE'");
    expect(page.url()).toContain('compat=redis-7.0');
    await page.getByLabel('Answer as').selectOption('redis-8.8');
    await type('A', 'HEXPIRE h 1 FIELDS 1 f');
    await textOf(card('Console A')).toContain('1) (integer) -2');
  });
});

describe('the editor', () => {
  beforeEach(() => press('Empty instance'));

  test('loads a library, whose functions can be called', async () => {
    await write(
      "#!lua name=shop\nredis.register_function('hi', function(keys, args) return redis.call('ECHO', args[1]) end)",
    );
    await press('Load in A');
    await textOf(card('Console A')).toContain('"shop" To call it: FCALL hi 2');
    await type('A', 'FCALL hi 0 there');
    await textOf(card('Console A')).toContain('"there"');
    await textOf(card('Lua script')).toContain('ECHO there → "there"');
  });

  test('shows what the checker finds, and what each line called, as text', async () => {
    const noteUnder = (code) => page.locator(`.cm-line:has-text("${code}") + .line-note`);
    await write("local n = 1\nreturn redis.call('GTE', KEYS[1])");
    await textOf(noteUnder('GTE')).toMatch(/^error: .*GTE/);
    await write("for i = 1, 3 do redis.call('INCR', KEYS[1]) end\nreturn redis.call('ECHO', '<b>hi</b>')");
    await press('Run in A');
    await textOf(noteUnder('INCR')).toBe('3 calls, the last: INCR {茶}:库存 → (integer) 3');
    await textOf(noteUnder('ECHO')).toBe('ECHO <b>hi</b> → "<b>hi</b>"');
    await write('return 1');
    await expect.poll(() => page.locator('.line-note').count()).toBe(0);
  });

  test('runs an endless script once, however often it is asked', async () => {
    await write('while true do end');
    for (let time = 0; time < 2; time++) await page.keyboard.press('ControlOrMeta+Enter');
    await press('SCRIPT KILL', card('Console B'));
    await textOf(card('Console A')).toContain('Script killed by user');
    await type('A', 'PING');
    await textOf(card('Console A')).toContain('PONG');
  });

  test('has a way out of a script that cannot be killed', async () => {
    await write("while true do redis.call('INCR', 'k') end");
    await press('Run in A');
    await press('SCRIPT KILL', card('Console B'));
    await textOf(card('Console B')).toContain('UNKILLABLE');
    await type('B', 'SHUTDOWN NOSAVE');
    await textOf(card('Console A')).toContain('The server shut down');
    await type('A', 'EXISTS k');
    await textOf(card('Console A')).toContain('EXISTS k (integer) 0');
  });

  test('says how to pass JSON, and gives work back after examples', async () => {
    await type('B', 'ECHO mine');
    await write('return KEYS[1] .. ARGV[1]');
    await card('Lua script').getByLabel('KEYS').fill('mine');
    await page.getByLabel('ARGV').fill('{"id":1}');
    await press('Run in A');
    await textOf(card('Console A')).toContain('a space must follow it. Put JSON in single quotes');
    await page.getByLabel('ARGV').fill(`'{"id":1}'`);
    for (const name of ['A runaway script', 'A sale in Lua', 'Bring back my script', 'Run in A']) await press(name);
    await textOf(card('Console A')).toContain('"mine{\\"id\\":1}"');
    await page.getByLabel('Command for console B').press('ArrowUp');
    expect(await page.getByLabel('Command for console B').inputValue()).toBe('ECHO mine');
  });
});

test('on a phone, the result of a run, an option or a step comes into view', async () => {
  await page.setViewportSize({ width: 360, height: 640 });
  await press('Run in A');
  await startIsInView(card('Console A').locator('.command').last());
  await open('Errors');
  await choose('redis.pcall');
  await startIsInView(card('Script').getByRole('status'));
  await open('The last item');
  await choose('WATCH');
  await press('Step Ann');
  await startIsInView(card('Server').locator('.turn'));
  await open('Consoles');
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
