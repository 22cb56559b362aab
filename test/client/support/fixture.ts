import { afterAll, afterEach, beforeAll, beforeEach, vi } from 'vitest';
import { transact } from '../../../src/client/index.js';
import { IOREDIS_6 } from './clients.js';
import { Relay } from './relay.js';

export const direct = (ports) => new Map(ports.map((port) => [port, port]));
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 5 });
export const never = () => new Promise(() => {});

/** Resolves with the error of a promise that must reject. */
export const failureOf = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, but got ${JSON.stringify(value)}`)),
    (error) => error,
  );

export function gate() {
  let open: () => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** A read, then a write that depends on it: the classic way to lose an update. */
export const increment = (client, key, options) =>
  transact(client, [key], async (conn, multi) => void multi.set(key, String(Number(await conn.get(key)) + 1)), options);

/** Runs `job(0)` to `job(count - 1)`, `width` at a time, and gives their results. */
export async function inParallel(count, width, job) {
  const results = [];
  let next = 0;
  const work = async () => {
    for (let index = next++; index < count; index = next++) results[index] = await job(index);
  };
  await Promise.all(times(width, work));
  return results;
}

/** Starts a server or cluster for the enclosing suite. `other` is a client that reaches it with no relay between. */
export function useTarget(start) {
  const target = {};
  beforeAll(async () => {
    Object.assign(target, await start());
    target.other = await IOREDIS_6.connect(direct(target.ports));
    target.primaries = () => (target.ports.length > 1 ? target.other.nodes('master') : [target.other]);
    target.everywhere = (...args) => Promise.all(target.primaries().map((node) => node.call(...args)));
  });
  afterAll(async () => {
    target.other?.disconnect();
    await target.stop?.();
  });
  return target;
}

let testCount = 0;

/** Gives each test a new client behind a relay, and keys `a`, `b` and `c` of its own in one slot. */
export function useClient(target, kind) {
  const t = { kind };
  let clients = [];
  beforeAll(async () => {
    t.relay = await Relay.start(target.ports);
  });
  afterAll(() => t.relay.stop());
  beforeEach(async () => {
    t.tag = `t${testCount++}`;
    [t.a, t.b, t.c] = ['a', 'b', 'c'].map((name) => `{${t.tag}}:${name}`);
    t.other = target.other;
    t.everywhere = target.everywhere;
    t.connect = async (options) => {
      const client = await kind.connect(t.relay.ports, options);
      clients.push(client);
      return client;
    };
    t.client = await t.connect();
  });
  afterEach(() => {
    vi.useRealTimers();
    for (const client of clients) if (client.status !== 'end') kind.close(client);
    clients = [];
    t.relay.reset();
  });
  return t;
}
