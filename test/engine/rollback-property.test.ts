import { describe, expect, test } from 'vitest';
import { inMemorySettings } from '../../src/config/settings.js';
import { createEngine } from '../../src/create-engine.js';
import { FLAG } from '../../src/engine/command.js';
import { DETACHED_LINK } from '../../src/engine/detached-link.js';
import { nodePlatform } from '../../src/node/instance/platform.js';
import { ErrorReply } from '../../src/protocol/reply.js';
import { commandsOf } from '../helpers/compat.js';
import { generatedCommands, Random, requestFor, seedRequests } from '../helpers/generators/index.js';

const ROUNDS = Number(process.env.ROLLBACK_ROUNDS ?? 3);
const library = (name) => `#!lua name=${name}\nredis.register_function('${name}', function() return 1 end)`;
const FAILING = ['SELECT', 'none'];
const RUN_ALL = `#!lua flags=atomic
for _, request in ipairs(cmsgpack.unpack(ARGV[1])) do redis.pcall(unpack(request)) end error('stop')`;

/** Write commands whose arguments the shared generators cannot make up. */
const OWN_REQUESTS = {
  'function|load': () => ['FUNCTION', 'LOAD', 'REPLACE', library('other')],
  'function|delete': () => ['FUNCTION', 'DELETE', 'seeded'],
  'function|flush': () => ['FUNCTION', 'FLUSH'],
  'function|restore': (run) => ['FUNCTION', 'RESTORE', run('FUNCTION', 'DUMP'), 'FLUSH'],
  restore: (run) => ['RESTORE', 'restored', '5000', run('DUMP', run('RANDOMKEY')), 'REPLACE'],
  'restore-asking': (run) => ['RESTORE-ASKING', 'restored', '0', run('DUMP', run('RANDOMKEY')), 'REPLACE'],
};
/** MIGRATE acts on another server, which no rollback reaches. */
const writeCommands = commandsOf()
  .all.filter(({ name, flags }) => flags & FLAG.write && name !== 'migrate')
  .map(({ name }) => name);

function requestOf(random, name, run) {
  if (OWN_REQUESTS[name]) return OWN_REQUESTS[name](run);
  if (generatedCommands.includes(name)) return requestFor(random, name);
  const [parent, subcommand] = name.split('|');
  for (;;) {
    const request = requestFor(random, parent);
    if (request[1]?.toLowerCase() === subcommand) return request;
  }
}

/** A seeded engine in which everything that a unit shows to the outside lands in `seen`. */
function openWorld(seed, large) {
  const dice = new Random(seed);
  // With no time passing, no script is suspended, so every reply comes at once.
  const platform = { ...nodePlatform(() => {}), monotonicMs: () => 0, random: () => dice.int(0, 999_999) / 1e6 };
  const engine = createEngine(platform, inMemorySettings());
  engine.clock.freeze(1_800_000_000_000);
  const seen = [];
  const record = (reply) => seen.push(reply);
  const connect = () => {
    const client = engine.connect({ ...DETACHED_LINK, send: record, complete: record });
    return Object.assign((...args) => engine.dispatcher.execute(client, args), { client });
  };
  const [run, watcher, subscriber] = [connect(), connect(), connect()];
  for (const request of [...seedRequests({ large }), ['FUNCTION', 'LOAD', library('seeded')]]) run(...request);
  run('HPEXPIRE', 'hash:0', '100000', 'FIELDS', '2', 'b', '1');
  run('HPEXPIRE', 'hash:1', '200000', 'FIELDS', '2', 'a', 'field3');
  const keys = run('KEYS', '*');
  for (const key of keys.filter((_, index) => index % 3 === 0)) run('PEXPIRE', key, '100000');
  run('CONFIG', 'SET', 'notify-keyspace-events', 'KEAn');
  watcher('WATCH', ...keys);
  subscriber('PSUBSCRIBE', '*');
  engine.unit.effectsCommitted.listen(record);
  // DUMP keeps the order of elements, and all the state of streams.
  const state = () => ({
    libraries: run('FUNCTION', 'DUMP'),
    usedBytes: engine.store.usedBytes,
    expiringHashes: engine.store.databases.map((db) => db.keysWithExpiredFields(Infinity, 100)),
    databases: engine.store.databases.map(({ index, keys: held }) => {
      run('SELECT', String(index));
      const names = Array.from({ length: held.size }, (_, position) => held.keyAt(position));
      const entries = names.map((key) => [key, run('DUMP', key), run('PEXPIRETIME', key)]);
      run('SELECT', '0');
      return entries;
    }),
  });
  const exec = (requests, ...options) => {
    for (const request of [['MULTI'], ...requests]) run(...request);
    return run('EXEC', ...options);
  };
  return { engine, run, exec, state, seen, watcher: watcher.client };
}

/** A unit around one command, with others before and after it. */
function randomUnit(random, name, run) {
  const others = () => Array.from({ length: random.int(0, 3) }, () => random.pick(writeCommands));
  return [...others(), name, ...others()].map((each) => requestOf(random, each, run));
}

describe.each([
  ['small', false],
  ['large', true],
])('over %s values', (_size, large) => {
  test('a failed atomic unit leaves no trace, whichever write command it ran', () => {
    const random = new Random(1);
    const world = openWorld(1, large);
    const before = world.state();
    for (const name of writeCommands) {
      for (let round = 0; round < ROUNDS; round++) {
        const unit = randomUnit(random, name, world.run);
        const packed = world.run(
          'EVAL',
          'local t = {} for i = 1, #ARGV do t[i] = cjson.decode(ARGV[i]) end return cmsgpack.pack(t)',
          '0',
          ...unit.map((request) => JSON.stringify(request)),
        );
        expect(world.exec([requestOf(random, name, world.run), ...unit, FAILING], 'ATOMIC').message).toMatch(
          /^EXECABORT Transaction rolled back/,
        );
        expect(world.run('EVAL', RUN_ALL, '0', packed).message).toMatch(/stop/);
      }
      expect(world.state(), name).toEqual(before);
      expect(world.seen, name).toEqual([]);
      expect(world.watcher.conflict, name).toBeUndefined();
    }
    world.engine.close();
  });
});

test('an atomic unit that succeeds equals a plain EXEC', () => {
  const random = new Random(2);
  const source = openWorld(3, false);
  let successes = 0;
  for (const name of writeCommands) {
    const [atomic, plain] = [openWorld(3, false), openWorld(3, false)];
    const unit = [requestOf(random, name, source.run), ['PUBLISH', 'news', name]];
    const reply = atomic.exec(unit, 'ATOMIC');
    const expected = plain.exec(unit);
    if (!expected.some((each) => each instanceof ErrorReply)) {
      successes++;
      expect([reply, atomic.state(), atomic.seen], name).toEqual([expected, plain.state(), plain.seen]);
      expect(atomic.watcher.conflict?.key, name).toBe(plain.watcher.conflict?.key);
    } else expect(reply.code, name).toBe('EXECABORT');
    for (const { engine } of [atomic, plain]) engine.close();
  }
  expect(successes).toBeGreaterThan(writeCommands.length / 2);
});
