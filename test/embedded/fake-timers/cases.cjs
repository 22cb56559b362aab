// What must work while a runner's timers are fake. Nothing here moves them, so whatever waits for one hangs.
const assert = require('node:assert');
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const nextMessage = (conn) => new Promise((resolve) => conn.onMessage(({ text }) => resolve(text)));

/** Each case gets `db`, its connections `a` and `b`, and the modules. */
const CASES = {
  async 'a served BLPOP, and the call behind it'({ a, b }) {
    const replies = Promise.all([a.call('BLPOP', 'jobs', 0), a.call('PING')]);
    await b.call('RPUSH', 'jobs', 'one');
    assert.strictEqual(String(await replies), 'jobs,one,PONG');
  },

  async 'a BLPOP that times out, and a key that expires meanwhile'({ a }) {
    await a.call('SET', 'k', 'v', 'PX', 5);
    assert.strictEqual(await a.call('BLPOP', 'jobs', 0.03), null);
    assert.strictEqual(await a.call('GET', 'k'), null);
  },

  async 'the real time'({ db }) {
    assert.ok(db.clock.now() > 1e12);
  },

  async onMessage({ a, b }) {
    const message = nextMessage(a);
    await a.call('SUBSCRIBE', 'news');
    await b.call('PUBLISH', 'news', 'hi');
    assert.strictEqual(await message, 'hi');
  },

  async 'an invalidation'({ a, b }) {
    const message = nextMessage(a);
    await a.call('SUBSCRIBE', '__redis__:invalidate');
    await b.call('CLIENT', 'TRACKING', 'ON', 'BCAST', 'REDIRECT', (await b.call('CLIENT', 'ID')) - 1);
    await b.call('SET', 'k', 'v');
    assert.strictEqual(await message, 'k');
  },

  async onFinding({ db, a }) {
    const finding = new Promise((resolve) => db.onFinding(resolve));
    await a.call('EVAL', 'return 1.5', 0);
    assert.strictEqual((await finding).kind, 'lost-fraction');
  },

  async 'thousands of calls in a row'({ a }) {
    for (let count = 1; count <= 5000; count++) assert.strictEqual(await a.call('INCR', 'n'), count);
  },

  async 'the kill of an endless script'({ a, b }) {
    await a.call('CONFIG', 'SET', 'busy-reply-threshold', 1);
    const killed = assert.rejects(a.call('EVAL', 'while true do end', 0), /killed/);
    await b.call('SCRIPT', 'KILL');
    await killed;
  },

  async 'a folder, and the log'({ Atomis }) {
    const dir = mkdtempSync(join(tmpdir(), 'atomis-fake-timers-'));
    const lines = [];
    const first = await Atomis.open({ dir });
    await first.connect().call('SET', 'k', 'kept');
    await first.connect().call('SAVE');
    await first.close();
    const second = await Atomis.open({ dir, log: (_, line) => lines.push(line) });
    assert.strictEqual(await second.connect().call('GET', 'k'), 'kept');
    await second.close();
    rmSync(dir, { recursive: true });
    assert.ok(lines.length > 0);
  },

  async 'ioredis with no port'({ db, b, Redis }) {
    const redis = new Redis(db.ioredisOptions());
    await redis.set('k', 'v');
    const replies = Promise.all([redis.blpop('jobs', 0), redis.get('k')]);
    await b.call('BLPOP', 'nothing', 0.01);
    await b.call('RPUSH', 'jobs', 'one');
    assert.strictEqual(String(await replies), 'jobs,one,v');
  },
};

/** `load` gives the modules, and `fake` installs the fake timers. */
module.exports = function defineCases(test, load, fake) {
  for (const [name, run] of Object.entries(CASES)) {
    test(name, async () => {
      if (process.env.FAKED === 'before') fake();
      const modules = await load();
      fake();
      const db = await modules.Atomis.open();
      await run({ ...modules, db, a: db.connect(), b: db.connect() });
      await db.close();
    });
  }
};
