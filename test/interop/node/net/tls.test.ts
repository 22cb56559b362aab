import { execFileSync, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { freePort, startAtomis, tempDir } from '../../../helpers/processes.js';
import { RawClient } from '../../../helpers/raw-client.js';

const folder = tempDir();

function makeCertificate(name, authority) {
  const key = `-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout ${name}.key`;
  const signer = authority ? ` -CA ${authority}.crt -CAkey ${authority}.key` : '';
  const args = `req -x509 -days 1 -subj /CN=${name} ${key} -out ${name}.crt${signer}`.split(' ');
  execFileSync('openssl', args, { cwd: folder, stdio: 'ignore' });
}

beforeAll(() => {
  for (const [name, authority] of [['ca'], ['other'], ['server', 'ca'], ['client', 'ca'], ['stranger', 'other']]) {
    makeCertificate(name, authority);
  }
});
afterAll(() => rmSync(folder, { recursive: true }));

const fileAt = (name) => join(folder, name);

async function secureServer(...flags) {
  const port = String(await freePort());
  const identity = ['--tls-cert-file', fileAt('server.crt'), '--tls-key-file', fileAt('server.key')];
  const server = await startAtomis(['--tls-port', port, ...identity, '--tls-ca-cert-file', fileAt('ca.crt'), ...flags]);
  onTestFinished(() => server.stop());
  const answers = (name, authority = 'ca') => {
    const shown = name ? ['--cert', `${name}.crt`, '--key', `${name}.key`] : [];
    const args = ['-p', port, '--tls', '--cacert', `${authority}.crt`, ...shown, 'PING'];
    return spawnSync('redis-cli', args, { cwd: folder, encoding: 'utf8' }).stdout === 'PONG\n';
  };
  return { answers, port, plain: await RawClient.connect(server.port) };
}

test.each([
  ['yes', [true, false, false]],
  ['optional', [true, true, false]],
  ['no', [true, true, true]],
])('tls-auth-clients %s, for a trusted certificate, none, and an untrusted one', async (mode, expected) => {
  const { answers } = await secureServer('--tls-auth-clients', mode);
  expect(['client', undefined, 'stranger'].map((name) => answers(name))).toEqual(expected);
});

test('plain text on the TLS port ends that connection only', async () => {
  const { answers, port } = await secureServer();
  const client = await RawClient.connect(Number(port));
  client.write('PING\r\n');
  await client.closed;
  expect(answers('client')).toBe(true);
});

test('CONFIG SET replaces the certificate, or keeps the old one', async () => {
  const { answers, plain } = await secureServer();
  const certificate = ['tls-cert-file', fileAt('stranger.crt')];
  expect((await plain.call('CONFIG', 'SET', ...certificate)).message).toMatch(/Unable to update TLS configuration/);
  expect(answers('client')).toBe(true);
  expect(await plain.call('CONFIG', 'SET', ...certificate, 'tls-key-file', fileAt('stranger.key'))).toBe('OK');
  expect([answers('client'), answers('client', 'other')]).toEqual([false, true]);
});

test('a missing file stops the start by name', async () => {
  await expect(secureServer('--tls-key-file', 'absent.key')).rejects.toThrow(/Cannot read tls-key-file: ENOENT/);
});
