// The settings of TLS, each by what it changes. They need openssl for their certificates.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'node:tls';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { effectOf } from '../../config/effects.js';
import { freePort, startAtomis, tempDir } from '../../helpers/processes.js';
import { logged } from '../../node/replication/following.js';
import { atomisNode } from '../../node/replication/nodes.js';

const folder = tempDir();
const at = (name) => join(folder, name);
const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: folder, encoding: 'utf8', stdio: 'pipe' });

beforeAll(() => {
  for (const name of ['server', 'client']) {
    openssl(`req -x509 -days 1 -subj /CN=${name} -newkey rsa:2048 -nodes -keyout ${name}.key -out ${name}.crt`);
    openssl(`pkey -in ${name}.key -aes128 -passout pass:secret -out ${name}.locked`);
  }
  openssl('genpkey -genparam -algorithm DH -pkeyopt group:ffdhe3072 -out dh.pem');
  mkdirSync(at('authorities'));
  copyFileSync(at('client.crt'), at(`authorities/${openssl('x509 -hash -noout -in client.crt').trim()}.0`));
});
afterAll(() => rmSync(folder, { recursive: true }));

/** `visit` sends PING, and tells what was agreed on. It gives undefined if no answer came. */
async function secureServer(settings = {}) {
  const port = await freePort();
  const identity = { 'tls-cert-file': at('server.crt'), 'tls-key-file': at('server.key') };
  const all = { 'tls-port': port, ...identity, 'tls-auth-clients': 'no', ...settings };
  const server = await startAtomis(Object.entries(all).flatMap(([name, value]) => [`--${name}`, `${value}`]));
  onTestFinished(() => server.stop());
  async function visit(options = {}) {
    const trust = { ca: readFileSync(at('server.crt')), servername: 'server' };
    const socket = connect({ host: '127.0.0.1', port, ...trust, ...options });
    socket.write('PING\r\n');
    const [reply] = await Promise.race([once(socket, 'data'), once(socket, 'end')]).catch(() => []);
    const agreed = reply && {
      protocol: socket.getProtocol(),
      cipher: socket.getCipher().name,
      keyBits: socket.getEphemeralKeyInfo().size,
      session: socket.getSession(),
      isResumed: socket.isSessionReused(),
    };
    socket.destroy();
    return agreed;
  }
  return { port, visit };
}

const visited = async (settings, options) => (await secureServer(settings)).visit(options);
const OLDER = { maxVersion: 'TLSv1.2' };
const [SHORT, LONG] = ['ECDHE-RSA-AES128-GCM-SHA256', 'ECDHE-RSA-AES256-GCM-SHA384'];

effectOf('tls-port tls-cert-file tls-key-file tls-key-file-pass', async () => {
  const locked = { 'tls-key-file': at('server.locked') };
  expect(await visited({ ...locked, 'tls-key-file-pass': 'secret' })).toBeDefined();
  await expect(secureServer({ ...locked, 'tls-key-file-pass': 'wrong' })).rejects.toThrow('ended with 1');
});

effectOf('tls-auth-clients tls-ca-cert-file tls-ca-cert-dir', async () => {
  const identityOf = (name) => ({ cert: readFileSync(at(`${name}.crt`)), key: readFileSync(at(`${name}.key`)) });
  for (const authority of [{ 'tls-ca-cert-file': at('client.crt') }, { 'tls-ca-cert-dir': at('authorities') }]) {
    const { visit } = await secureServer({ 'tls-auth-clients': 'yes', ...authority });
    const visits = await Promise.all([identityOf('client'), identityOf('server'), {}].map(visit));
    expect(visits.map(Boolean)).toEqual([true, false, false]);
  }
});

effectOf('tls-replication tls-client-cert-file tls-client-key-file tls-client-key-file-pass', async () => {
  const { port } = await secureServer({ 'tls-auth-clients': 'yes', 'tls-ca-cert-file': at('client.crt') });
  const settings = {
    replicaof: { host: '127.0.0.1', port },
    'tls-replication': true,
    'tls-ca-cert-file': at('server.crt'),
    'tls-cert-file': at('server.crt'),
    'tls-key-file': at('server.key'),
  };
  await logged(await atomisNode(settings), /Cannot follow/);
  const replica = await atomisNode({
    ...settings,
    'tls-client-cert-file': at('client.crt'),
    'tls-client-key-file': at('client.locked'),
    'tls-client-key-file-pass': 'secret',
  });
  await replica.shows({ master_link_status: 'up' });
});

effectOf('tls-dh-params-file', async () => {
  const ciphers = 'DHE-RSA-AES128-GCM-SHA256';
  const settings = { 'tls-ciphers': ciphers, 'tls-dh-params-file': at('dh.pem') };
  expect(await visited(settings, { ...OLDER, ciphers })).toMatchObject({ keyBits: 3072 });
});

effectOf('tls-protocols', async () => {
  expect(await visited({ 'tls-protocols': 'TLSv1.2' })).toMatchObject({ protocol: 'TLSv1.2' });
  expect(await visited({ 'tls-protocols': 'TLSv1.3' }, OLDER)).toBeUndefined();
});

effectOf('tls-ciphers tls-ciphersuites', async () => {
  const { visit } = await secureServer({ 'tls-ciphers': LONG, 'tls-ciphersuites': 'TLS_CHACHA20_POLY1305_SHA256' });
  expect([(await visit(OLDER)).cipher, (await visit()).cipher]).toEqual([LONG, 'TLS_CHACHA20_POLY1305_SHA256']);
});

effectOf('tls-prefer-server-ciphers', async () => {
  const cipherWith = async (prefers) => {
    const settings = { 'tls-ciphers': `${LONG}:${SHORT}`, 'tls-prefer-server-ciphers': prefers };
    return (await visited(settings, { ...OLDER, ciphers: `${SHORT}:${LONG}` })).cipher;
  };
  expect([await cipherWith('no'), await cipherWith('yes')]).toEqual([SHORT, LONG]);
});

effectOf('tls-session-caching tls-session-cache-timeout', async () => {
  const resumesWith = async (settings) => {
    const { visit } = await secureServer(settings);
    const { session } = await visit(OLDER);
    await sleep(2100);
    return (await visit({ ...OLDER, session })).isResumed;
  };
  const choices = [{}, { 'tls-session-caching': 'no' }, { 'tls-session-cache-timeout': 1 }];
  expect(await Promise.all(choices.map(resumesWith))).toEqual([true, false, false]);
});
