import { readdirSync, readFileSync } from 'node:fs';
import type { Socket, TcpNetConnectOpts } from 'node:net';
import { join } from 'node:path';
import type { SecureContextOptions, SecureVersion } from 'node:tls';
import type { Settings } from '../../config/settings.js';
import type { Engine } from '../../engine/engine.js';

const VERSIONS: readonly SecureVersion[] = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'];
/** The names that OpenSSL looks for in a folder of authorities. */
const HASHED_NAME = /^[0-9a-f]{8}\.\d+$/;
const HANDSHAKE_TIMEOUT_MS = 10_000;

type FileSetting = Extract<keyof Settings, `tls-${string}-file`>;

function fileOf(settings: Settings, name: FileSetting): Buffer {
  if (settings[name] === '') throw new Error(`TLS needs ${name}`);
  try {
    return readFileSync(settings[name]);
  } catch (thrown) {
    throw new Error(`Cannot read ${name}: ${(thrown as Error).message}`);
  }
}

/** Never the system's own list: whoever has a public certificate is not thereby a client of this server. */
function authoritiesOf(settings: Settings): Buffer[] {
  const folder = settings['tls-ca-cert-dir'];
  const names = folder === '' ? [] : readdirSync(folder).filter((name) => HASHED_NAME.test(name));
  const authorities = names.map((name) => readFileSync(join(folder, name)));
  if (settings['tls-ca-cert-file'] !== '') return [...authorities, fileOf(settings, 'tls-ca-cert-file')];
  if (authorities.length === 0) throw new Error('To check certificates, TLS needs tls-ca-cert-file or tls-ca-cert-dir');
  return authorities;
}

function versionRange(protocols: string): SecureContextOptions {
  const words = protocols.toLowerCase().split(' ').filter(Boolean);
  if (words.length === 0) return { minVersion: 'TLSv1.2' };
  const chosen = VERSIONS.filter((version) => words.includes(version.toLowerCase()));
  const [minVersion, maxVersion] = [chosen[0], chosen.at(-1)!];
  if (
    chosen.length !== new Set(words).size ||
    VERSIONS.indexOf(maxVersion) - VERSIONS.indexOf(minVersion) >= chosen.length
  ) {
    throw new Error(`tls-protocols must be an unbroken run of ${VERSIONS.join(' ')}`);
  }
  return { minVersion, maxVersion };
}

function contextOptions(settings: Settings, identity: 'tls' | 'tls-client'): SecureContextOptions {
  const { DEFAULT_CIPHERS } = process.getBuiltinModule('node:tls');
  // Node takes the ciphers of TLS 1.3 and of older versions in one list, and leaves out a version that has none.
  const defaults = (areSuites: boolean): string =>
    DEFAULT_CIPHERS.split(':')
      .filter((cipher) => cipher.startsWith('TLS_') === areSuites)
      .join(':');
  return {
    cert: fileOf(settings, `${identity}-cert-file`),
    key: fileOf(settings, `${identity}-key-file`),
    passphrase: settings[`${identity}-key-file-pass`] || undefined,
    ciphers: `${settings['tls-ciphersuites'] || defaults(true)}:${settings['tls-ciphers'] || defaults(false)}`,
    ...versionRange(settings['tls-protocols']),
  };
}

/** For a replica's connection to its primary. */
const tlsClientOptions = (settings: Settings): SecureContextOptions => ({
  ...contextOptions(settings, settings['tls-client-cert-file'] === '' ? 'tls' : 'tls-client'),
  ca: authoritiesOf(settings),
});

/** Reads the certificates now. Gives a function that runs the handshake on a socket and passes the result to `accept`. */
export function tlsHandshaker(engine: Engine, accept: (secured: Socket) => void): (socket: Socket) => void {
  const { settings } = engine;
  const clientAuth = settings['tls-auth-clients'];
  const { SSL_OP_NO_TICKET } = process.getBuiltinModule('node:crypto').constants;
  const server = process.getBuiltinModule('node:tls').createServer({
    ...contextOptions(settings, 'tls'),
    ca: clientAuth === 'no' ? undefined : authoritiesOf(settings),
    dhparam: settings['tls-dh-params-file'] === '' ? undefined : fileOf(settings, 'tls-dh-params-file'),
    honorCipherOrder: settings['tls-prefer-server-ciphers'],
    requestCert: clientAuth !== 'no',
    rejectUnauthorized: clientAuth === 'yes',
    secureOptions: settings['tls-session-caching'] ? 0 : SSL_OP_NO_TICKET,
    sessionTimeout: settings['tls-session-cache-timeout'],
    handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
  });
  server.on('secureConnection', (secured) => {
    // Where a certificate is optional, one that is shown must still be valid.
    if (secured.authorized || secured.getPeerX509Certificate() === undefined) accept(secured);
    else secured.destroy();
  });
  server.on('tlsClientError', (failure, secured) => {
    engine.log('verbose', `A TLS handshake failed: ${failure.message}`);
    secured.destroy();
  });
  return (socket) => server.emit('connection', socket);
}

/** As in Redis, the certificate must come from a configured authority, and may be for any name. */
export const connectSecurely = (settings: Settings, route: TcpNetConnectOpts): Socket =>
  process.getBuiltinModule('node:tls').connect({
    ...tlsClientOptions(settings),
    ...route,
    checkServerIdentity: () => undefined,
  });
