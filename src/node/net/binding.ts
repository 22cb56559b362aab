import { once } from 'node:events';
import { chmodSync, lstatSync, unlinkSync } from 'node:fs';
import { connect, type Server } from 'node:net';
import type { Settings } from '../../config/settings.js';

/** One address to listen on. */
export interface Place {
  readonly host: string;
  readonly port: number;
  /** A Unix socket, in place of the host and port. */
  readonly path?: string;
  readonly isSecure?: boolean;
  /** It is passed over if the machine does not have this address. */
  readonly isOptional?: boolean;
}

/** Node would cut a longer path short, and listen somewhere else. */
const LONGEST_SOCKET_PATH_BYTES = process.platform === 'linux' ? 107 : 103;
const WINDOWS_PIPE = /^[\\/]{2}[.?][\\/]pipe[\\/]/i;
const WILDCARDS = new Map([
  ['*', '0.0.0.0'],
  ['::*', '::'],
]);
const ABSENT_ADDRESS = 'this machine has no such address';
const CAUSES = new Map([
  ['EADDRINUSE', 'the address is already in use'],
  ['EACCES', 'permission denied'],
  ['EADDRNOTAVAIL', ABSENT_ADDRESS],
  ['EAFNOSUPPORT', ABSENT_ADDRESS],
  ['EPROTONOSUPPORT', ABSENT_ADDRESS],
  ['ENOTFOUND', ABSENT_ADDRESS],
]);

const nameOf = ({ host, port, path }: Place): string => path ?? `${host.includes(':') ? `[${host}]` : host}:${port}`;

export const urlOf = (place: Place): string =>
  `${place.path ? 'unix' : place.isSecure ? 'rediss' : 'redis'}://${nameOf(place)}`;

/** Where `bind`, `port`, `tls-port` and `unixsocket` say to listen. Port 0 is off. */
export function placesOf(settings: Settings): Place[] {
  const onPort = (port: number, isSecure: boolean): Place[] =>
    (port === 0 ? [] : settings.bind).map((address) => {
      const host = address.replace(/^-/, '');
      return { host: WILDCARDS.get(host) ?? host, port, isSecure, isOptional: host !== address };
    });
  const unix = settings.unixsocket === '' ? [] : [{ host: '', port: 0, path: settings.unixsocket }];
  return [...onPort(settings.port, false), ...onPort(settings['tls-port'], true), ...unix];
}

/** Removes the file of a socket that nobody listens on any more. A live socket, or any other file, stays. */
async function removeStaleSocket(path: string): Promise<void> {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSocket()) return;
  const probe = connect(path);
  await once(probe, 'connect').catch(({ code }) => code === 'ECONNREFUSED' && unlinkSync(path));
  probe.destroy();
}

async function bindPath(server: Server, path: string, settings: Settings): Promise<void> {
  if (process.platform === 'win32' && !WINDOWS_PIPE.test(path)) {
    throw new Error('on Windows it must be a named pipe, such as \\\\.\\pipe\\atomis');
  }
  if (Buffer.byteLength(path) > LONGEST_SOCKET_PATH_BYTES) {
    throw new Error(`the path is longer than ${LONGEST_SOCKET_PATH_BYTES} bytes`);
  }
  await removeStaleSocket(path);
  server.listen({ path, backlog: settings['tcp-backlog'], exclusive: true });
  if (server.listening && settings.unixsocketperm !== 0) chmodSync(path, settings.unixsocketperm);
}

/** Gives false for an optional address that is absent. A failure names the address and the cause, and keeps its `code`. */
export async function bind(server: Server, place: Place, settings: Settings): Promise<boolean> {
  const { host, port, path } = place;
  try {
    const listening = once(server, 'listening');
    // Without `exclusive`, workers of a Node cluster would share one port between their separate instances.
    const options = { host, port, backlog: settings['tcp-backlog'], ipv6Only: host.includes(':'), exclusive: true };
    await Promise.all([listening, path ? bindPath(server, path, settings) : server.listen(options)]);
    return true;
  } catch (thrown) {
    server.close();
    const { code, message } = thrown as NodeJS.ErrnoException;
    const cause = CAUSES.get(code ?? '');
    if (place.isOptional && cause === ABSENT_ADDRESS) return false;
    throw Object.assign(new Error(`Cannot listen on ${nameOf(place)}: ${cause ? `${cause} (${code})` : message}`), {
      code,
    });
  }
}
