import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { ATOMIS_CLI } from '../../helpers/processes.js';

const SLOW_MS = 120_000;
const explore = (...args) =>
  spawnSync(process.execPath, [ATOMIS_CLI, 'explore', ...args], { encoding: 'utf8', timeout: SLOW_MS });
const twice = (command) => ['--actor', command, '--actor', command];
const shop = (role) => `/usr/bin/python3 examples/explore/shop.py ${role}`;
const cli = (words) => `redis-cli -u $REDIS_URL ${words}`;
const sale = (role) => [
  '--setup',
  cli('SET stock 1'),
  '--check',
  `[ $(${cli('GET stock')}) = 0 ]`,
  ...twice(shop(role)),
];

test(
  'redis-py: GET then DECR is convicted, and its schedule replays',
  () => {
    const flags = ['--setup', shop('setup'), '--check', shop('check'), ...twice(shop('get_then_decr'))];
    const { status, stdout } = explore(...flags);
    expect(stdout).toMatch(/^The check failed: .*status 1\nstock is -1\n.*stock: "0" → "-1"/s);
    expect(status).toBe(1);
    expect(explore(...flags, '--replay', /--replay '(.*)'/.exec(stdout)[1])).toMatchObject({ status, stdout });
  },
  SLOW_MS,
);

test(
  'redis-py: a plain pipeline after WATCH is convicted, with a pool as one actor',
  () => {
    const { status, stdout } = explore(...sale('plain_pipeline'));
    expect(stdout).toMatch(/#2 DECRBY stock 1 → -1/);
    expect(status).toBe(1);
  },
  SLOW_MS,
);

test.each(['watch_multi', 'script'])(
  'redis-py: %s passes',
  (role) => {
    const { status, stdout } = explore(...sale(role));
    expect(stdout).toMatch(/^No race found in \d+ schedules. They cover every order.*\n- Sleeps, clocks and threads/);
    expect(status).toBe(0);
  },
  SLOW_MS,
);

test('--faults finds a retry after a lost reply', () => {
  const flags = ['--actor', `${cli('INCR n')} || ${cli('INCR n')}`, '--check', `[ $(${cli('GET n')}) = 1 ]`];
  expect(explore(...flags).status).toBe(0);
  expect(explore('--faults', ...flags).stdout).toContain('FAULT: reply lost');
  expect(explore(...flags, '--faults', 'cut').status).toBe(0);
});

test(
  'with no --check, a lost update matches no serial order, also beside keys with random names',
  () => {
    const log = cli('SET order:$$ 1 >/dev/null');
    const racy = explore(...twice(`${log}; ${cli(`SET n $(($(${cli('GET n')}) + 1))`)}`), '--setup', cli('SET n 0'));
    expect(racy.stdout).toMatch(/n: "1" \(written\)/);
    expect(racy.status).toBe(1);
    expect(explore(...twice(`${log}; ${cli('INCR n')}`)).stdout).toMatch(/^No race/);
  },
  SLOW_MS,
);

test('the check reads what each actor printed', () => {
  const { stdout } = explore(...twice(cli('INCR n')), '--check', `! grep '{"A":"2","B":"1"}'`);
  expect(stdout).toContain("--replay 'b.a'");
});

test(
  'a subscriber gets time to act on a message',
  () => {
    const listen = `import os, redis
db = redis.Redis.from_url(os.environ["REDIS_URL"]); news = db.pubsub(); news.subscribe("news"); messages = news.listen()
next(messages); db.rpush("ready", 1); next(messages); db.set("heard", 1)`;
    const tell = `${cli('BLPOP ready 0')} && ${cli('PUBLISH news 1')}`;
    const check = `[ $(${cli('GET heard')}) = 1 ]`;
    expect(explore('--actor', `/usr/bin/python3 -c '${listen}'`, '--actor', tell, '--check', check).stdout).toMatch(
      /^No race/,
    );
  },
  SLOW_MS,
);

test(
  'an actor that never ends is reported, and is not left running',
  () => {
    const { status, stdout } = explore(
      '--actor',
      `${cli('SET pid $$')}; exec sleep 60`,
      '--check',
      'true',
      '--stall-ms',
      '1000',
    );
    expect(stdout).toMatch(/A never ends.*--stall-ms/);
    expect(status).toBe(1);
    const pid = /SET pid (\d+)/.exec(stdout)[1];
    // Where nothing reaps orphans, it stays as a zombie.
    expect(spawnSync('cat', [`/proc/${pid}/stat`], { encoding: 'utf8' }).stdout).toMatch(/^$|\) Z /);
  },
  SLOW_MS,
);

test.each([
  [[], /Give from 1 to 26 commands/],
  [['--actor', 'true', '--check', ''], /--check is empty/],
  [['--actor', 'true', '--check', 'true', '--check', 'true'], /--check only once/],
  [['--actor', 'true', '--faults', 'fire'], /faults must be/],
  [['--actor', 'true', '--max-steps', 'many'], /--max-steps must be a whole number/],
  [['--actor', 'true', '--setup', 'exit 3'], /exit 3 ended with status 3/],
  [['--actor', 'no-such-program'], /no-such-program ended with status 127/],
])('%j is a wrong call', (flags, message) => {
  const { status, stderr } = explore(...flags);
  expect(stderr).toMatch(message);
  expect(status).toBe(2);
});
