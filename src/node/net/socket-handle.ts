// The only uses of Node's private `_handle`. Together they take a third off the cost of an unpipelined request.
// test/interop/package.test.ts runs them on each supported Node version.
import { writeSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { RUNTIME } from './runtime.js';

interface WithHandle {
  _handle: { readonly fd: number } | null;
}

/** Every read is parsed or copied before the next one, so all sockets can share it. */
const READ_BUFFER = Buffer.allocUnsafeSlow(64 * 1024);

/**
 * Moves an accepted connection to a socket that allocates nothing for a read. Node offers that, as `onread`, only
 * to sockets that we construct. Its 'data' events carry the shared buffer and the number of bytes in it.
 */
export function withSharedReadBuffer(accepted: Socket): Socket {
  if (RUNTIME !== 'Node') return accepted.resume();
  const owner = accepted as unknown as WithHandle;
  const handle = owner._handle;
  owner._handle = null;
  accepted.destroy();
  const callback = (length: number): boolean => {
    socket.emit('data', READ_BUFFER, length);
    return true;
  };
  const options = { handle, allowHalfOpen: true, onread: { buffer: READ_BUFFER, callback } };
  const socket = new Socket(options as SocketConstructorOpts);
  return socket;
}

/** The descriptor to write to directly, or -1 under TLS, on Windows, and outside Node. */
export const descriptorOf = (socket: Socket): number =>
  RUNTIME !== 'Node' || 'encrypted' in socket ? -1 : ((socket as unknown as WithHandle)._handle?.fd ?? -1);

/** Gives the number of bytes that the kernel took. A full or broken socket takes none, and is left to the stream. */
export function writeNow(descriptor: number, bytes: Buffer, start: number, end: number): number {
  try {
    return writeSync(descriptor, bytes, start, end - start);
  } catch {
    return 0;
  }
}
