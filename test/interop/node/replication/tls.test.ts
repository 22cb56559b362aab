import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort, tempDir } from '../../../helpers/processes.js';
import { atomisNode, eventually } from '../../../node/replication/nodes.js';
import { redisNode } from './redis-node.js';

/** Settings for a certificate that is its own authority. */
function selfSigned() {
  const dir = tempDir();
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert';
  execFileSync('openssl', request.split(' '), { cwd: dir, stdio: 'ignore' });
  const cert = join(dir, 'cert');
  return { 'tls-cert-file': cert, 'tls-key-file': join(dir, 'key'), 'tls-ca-cert-file': cert };
}

test('with tls-replication, a replica follows only a primary whose certificate it trusts', async () => {
  const [files, port] = [selfSigned(), await freePort()];
  const flags = Object.entries({ ...files, 'tls-port': port }).flatMap(([name, value]) => [`--${name}`, `${value}`]);
  const primary = await redisNode(flags);
  await primary.call('SET', 'k', 'v');
  const secure = { 'tls-replication': true, replicaof: { host: '127.0.0.1', port } };
  const trusting = await atomisNode({ ...secure, ...files });
  const wary = await atomisNode({ ...secure, ...files, 'tls-ca-cert-file': selfSigned()['tls-ca-cert-file'] });
  await eventually(async () => expect(await trusting.call('GET', 'k')).toBe('v'));
  await eventually(() => expect(wary.log.join('\n')).toMatch(/Cannot follow .*certificate/));
  expect(await wary.call('DBSIZE')).toBe(0);
});
