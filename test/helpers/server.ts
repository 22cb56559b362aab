import { onTestFinished } from 'vitest';
import { inMemorySettings } from '../../src/config/settings.js';
import { Instance } from '../../src/node/instance/instance.js';
import { nodePlatform } from '../../src/node/instance/platform.js';
import { RawClient } from './raw-client.js';

/** An in-memory Atomis inside this process, on a free loopback port. `settings` holds parsed values. */
export async function openServer(settings = {}) {
  const log = [];
  const platform = nodePlatform((_level, message) => log.push(message));
  const instance = await Instance.open(platform, { ...inMemorySettings(), 'enable-debug-command': 'yes', ...settings });
  const { port, url } = await instance.listeners.listen({ port: 0 });
  return {
    port,
    url,
    log,
    engine: instance.engine,
    connect: () => RawClient.connect(port),
    stop: () => instance.close(),
  };
}

/** `openServer` for the length of the current test. */
export async function serverForTest(settings = {}) {
  const server = await openServer(settings);
  onTestFinished(server.stop);
  return server;
}
