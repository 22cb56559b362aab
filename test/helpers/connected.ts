import { rmSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { tempDir } from './processes.js';
import { serverForTest } from './server.js';

export function folderForTest() {
  const folder = tempDir();
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A server for this test, with one connection. */
export async function connected(settings = {}) {
  const server = await serverForTest(settings);
  const client = await server.connect();
  return { ...server, client, call: (...args) => client.call(...args) };
}

export async function infoOf(client, ...sections) {
  const text = await client.call('INFO', ...sections);
  return Object.fromEntries([...text.matchAll(/^([^#:\r\n]+):(.*)$/gm)].map(([, name, value]) => [name, value]));
}
