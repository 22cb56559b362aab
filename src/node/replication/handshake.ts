import { RELEASES } from '../../config/releases.js';
import type { Engine } from '../../engine/engine.js';
import { type Bytes, bytesToText } from '../../support/bytes.js';
import type { History } from './history.js';
import type { PrimarySocket } from './primary-socket.js';

/** How the primary answered PSYNC. After `full`, a snapshot of that offset follows. */
export type Agreement =
  | { readonly kind: 'full'; readonly id: Bytes; readonly offset: number }
  | { readonly kind: 'partial'; readonly id: Bytes };

/** INFO shows this, so it does not repeat what some other kind of service has said. */
export function unexpected(request: string, answer: Bytes): Error {
  const shown = /^[-+$]/.test(answer) ? JSON.stringify(bytesToText(answer)) : "something other than Redis's protocol";
  return new Error(`the primary answered ${request} with ${shown}`);
}

/** An error for an unknown command repeats its arguments, which may be a password or a user's data. */
export const withoutArguments = (message: Bytes): string =>
  bytesToText(message.replace(/, with args beginning with.*/s, ''));

function announcedPort({ settings, ports }: Engine): number {
  const tlsPort = settings['tls-replication'] ? settings['tls-port'] : 0;
  return settings['replica-announce-port'] || tlsPort || (ports.sockets?.port ?? 0);
}

async function authenticate({ settings }: Engine, socket: PrimarySocket): Promise<void> {
  const pong = await socket.ask(['PING']);
  if (!/^(\+|-NOAUTH|-NOPERM)/.test(pong)) throw unexpected('PING', pong);
  const { masteruser, masterauth } = settings;
  if (masterauth === '') {
    if (pong.startsWith('-NOAUTH')) throw new Error('the primary needs a password, and masterauth is not set');
    return;
  }
  const answer = await socket.ask(masteruser === '' ? ['AUTH', masterauth] : ['AUTH', masteruser, masterauth]);
  if (answer[0] !== '+') throw new Error(`Unable to AUTH to MASTER: ${withoutArguments(answer)}`);
}

/** A primary may refuse any of this, and still serve. */
async function introduce(engine: Engine, socket: PrimarySocket): Promise<void> {
  const host = engine.settings['replica-announce-ip'];
  await socket.ask(['REPLCONF', 'listening-port', `${announcedPort(engine)}`]);
  if (host !== '') await socket.ask(['REPLCONF', 'ip-address', host]);
  await socket.ask(['REPLCONF', 'capa', 'eof', 'capa', 'psync2']);
  // Valkey sends a snapshot with field expiry only to a replica that names a version which reads it.
  await socket.ask(['REPLCONF', 'version', RELEASES['valkey-9']]);
}

export async function shakeHands(engine: Engine, socket: PrimarySocket, history: History): Promise<Agreement> {
  await authenticate(engine, socket);
  await introduce(engine, socket);
  const mayResume = history.isRecorded;
  const answer = await socket.ask(mayResume ? ['PSYNC', history.id, `${history.offset + 1}`] : ['PSYNC', '?', '-1']);
  const full = /^\+FULLRESYNC (\w{40}) (\d{1,15})$/.exec(answer);
  if (full !== null) return { kind: 'full', id: full[1], offset: Number(full[2]) };
  const partial = /^\+CONTINUE(?: (\w{40}))?$/.exec(answer);
  if (partial !== null && mayResume) return { kind: 'partial', id: partial[1] ?? history.id };
  throw unexpected('PSYNC', answer);
}
