import type { Socket } from 'node:net';
import type { Ends } from '../../engine/request-pump.js';
import { endsOf } from '../../node/net/socket-transport.js';

/** Both ends of a connection, so that it can tell that nothing is on the way in either direction. */
export interface Wire {
  readonly ends: Ends;
  /** The client's end, if it is known. */
  readonly peer: object | undefined;
  /** Whether each end has seen all that the other did. */
  readonly isQuiet: boolean;
  readonly isClosed: boolean;
  /** Whether the client has heard of the close. */
  readonly isPeerClosed: boolean;
  start(onData: (chunk: Buffer) => void, onClose: () => void): void;
  write(chunk: Buffer): void;
  end(): void;
  /** Ends both ends without the client noticing, so that it neither reconnects nor raises an error. */
  vanish(): void;
}

/** The ends of connections that are followed: to the server under test, or to a local HTTP server. */
export const followedSockets = new WeakSet<Socket>();

export const haveReadAll = (socket: Socket, peer: Socket, uncountedBytes = 0): boolean =>
  socket.bytesWritten + uncountedBytes === peer.bytesRead && peer.bytesWritten === socket.bytesRead;

export class SocketWire implements Wire {
  readonly ends: Ends;
  /** `peer.closed` is set before the client has heard of it. */
  isPeerClosed: boolean;

  constructor(
    private readonly socket: Socket,
    readonly peer: Socket,
    /** What was written to the socket's descriptor directly. */
    private readonly uncountedBytes = 0,
  ) {
    this.ends = endsOf(socket);
    followedSockets.add(socket).add(peer);
    this.isPeerClosed = peer.closed;
    peer.once('close', () => {
      this.isPeerClosed = true;
    });
  }

  get isQuiet(): boolean {
    const { socket, peer } = this;
    if (!socket.writable || !peer.writable) return socket.closed && this.isPeerClosed;
    return haveReadAll(socket, peer, this.uncountedBytes);
  }

  get isClosed(): boolean {
    return this.socket.destroyed;
  }

  start(onData: (chunk: Buffer) => void, onClose: () => void): void {
    this.socket.on('data', onData).on('close', onClose);
  }

  write(chunk: Buffer): void {
    if (this.socket.writable) this.socket.write(chunk);
  }

  end(): void {
    this.socket.destroySoon();
  }

  vanish(): void {
    this.socket.destroy();
    for (const event of ['data', 'end', 'error', 'timeout', 'close']) this.peer.removeAllListeners(event);
    this.peer.on('error', () => {}).destroy();
  }
}
