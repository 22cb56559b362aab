import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { defaultSettings } from '../../../src/config/settings.js';
import { Connection } from '../../../src/embedded/connection.js';
import { LocalLink } from '../../../src/embedded/local-link.js';
import { Pacer } from '../../../src/embedded/pacer.js';
import { Instance } from '../../../src/node/instance/instance.js';
import { nodePlatform } from '../../../src/node/instance/platform.js';

export const AOF = '/data/appendonlydir/appendonly.aof';
export const RDB = '/data/dump.rdb';
export const HOURLY = [{ seconds: 3600, changes: 1 }];

/** The instance's timers run this much faster, so that a test need not wait for a retry. */
const HASTE = 100;

function hastyPlatform(log) {
  const real = nodePlatform((_level, message) => log.push(message));
  return {
    ...real,
    monotonicMs: () => real.monotonicMs() * HASTE,
    setTimer: (callback, delayMs, isAwaited) => real.setTimer(callback, delayMs / HASTE, isAwaited),
  };
}

/** A durable instance in /data of the disk, until the test ends. `call` gives an error reply as an Error. */
export async function openOn(disk, settings = {}, platform = {}) {
  const log = [];
  const overrides = { dir: '/data', save: [], 'enable-debug-command': 'yes', 'enable-protected-configs': 'yes' };
  const patient = { 'busy-reply-threshold': 5000 * HASTE };
  const all = { ...defaultSettings(), ...overrides, ...patient, ...settings };
  const instance = await Instance.open({ ...hastyPlatform(log), ...platform }, all, { disk });
  onTestFinished(() => instance.close().catch(() => {}));
  const connect = () => {
    const connection = new Connection(new LocalLink(instance.engine, new Pacer()));
    return { call: (...args) => connection.call(...args).catch((error) => error) };
  };
  const { call } = connect();
  const info = async (field) => new RegExp(`${field}:(.*)\r`).exec(await call('INFO', 'persistence'))?.[1];
  return {
    instance,
    engine: instance.engine,
    log,
    connect,
    call,
    info,
    close: () => instance.close(),
    idle: () =>
      until(async () => (await info('aof_rewrite_in_progress')) + (await info('rdb_bgsave_in_progress')) === '00'),
  };
}

export async function expectRefusal(disk, message, settings = {}) {
  const before = disk.files;
  await expect(openOn(disk, settings)).rejects.toThrow(message);
  expect(disk.files).toEqual(before);
}

export async function until(isMet) {
  while (!(await isMet())) await nextTurn();
}

/** The reply of a fresh instance on the disk to one command. */
export async function askAfterRestart(disk, request, settings = {}) {
  const server = await openOn(disk, settings);
  const reply = await server.call(...request);
  await server.close();
  return reply;
}
