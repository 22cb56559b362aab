import { Socket } from 'node:net';
import { MemorySocket } from '../../embedded/memory-socket.js';
import type { Ends } from '../../engine/request-pump.js';
import type { Session } from '../../node/net/session.js';
import type { Transport } from '../../node/net/transport.js';
import { patch } from './patch.js';
import { SocketWire, type Wire } from './wire.js';

/** The sockets of this thread that keep it alive. One that a pool has set aside is found once it is in use. */
const activeSockets = (): Socket[] =>
  (process as unknown as { _getActiveHandles(): unknown[] })
    ._getActiveHandles()
    .filter((handle) => handle instanceof Socket);

/** A connection that is borrowed from an instance. Its session stays there, and hears nothing until `handBack`. */
export class SessionWire implements Wire {
  readonly ends: Ends;
  handBack: () => void = () => {};
  private readonly transport: Transport;
  private readonly socket: Socket | MemorySocket;
  private matched: SocketWire | undefined = undefined;
  private hasClosed = false;

  constructor(readonly session: Session) {
    this.transport = session.output.transport;
    this.ends = this.transport.ends;
    this.socket = (this.transport as Transport & { socket: Socket | MemorySocket }).socket;
    this.findPeer();
  }

  get peer(): object | undefined {
    return this.socket instanceof MemorySocket ? this.socket : this.matched?.peer;
  }

  get isQuiet(): boolean {
    const { socket } = this;
    if (!(socket instanceof MemorySocket)) return this.matched?.isQuiet ?? true;
    return socket.writable && socket.readable ? socket.isQuiet : this.hasClosed;
  }

  get isClosed(): boolean {
    return this.socket.destroyed;
  }

  get isPeerClosed(): boolean {
    return this.matched?.isPeerClosed ?? this.hasClosed;
  }

  start(onData: (chunk: Buffer) => void, onClose: () => void): void {
    const noteClosed = (): void => {
      this.hasClosed = true;
      onClose();
    };
    this.socket.once('close', noteClosed);
    const undo = patch(this.session, 'onData', () => (chunk, length) => {
      this.findPeer();
      onData(chunk.subarray(0, length));
    });
    this.handBack = (): void => {
      undo();
      this.socket.off('close', noteClosed);
    };
  }

  write(chunk: Buffer): void {
    if (!this.session.client.isClosed && this.socket.writable) {
      if (this.socket instanceof MemorySocket) this.transport.write([chunk]);
      // Not through the transport, whose direct writes the socket does not count.
      else this.socket.write(chunk);
    }
  }

  end(): void {
    this.session.close();
  }

  /** The client is the application's, which must learn of it. */
  vanish(): void {
    this.end();
  }

  private findPeer(): void {
    const { socket } = this;
    if (this.matched !== undefined || socket instanceof MemorySocket || socket.remotePort === undefined) return;
    const peer = activeSockets().find(
      ({ localPort, remotePort }) => localPort === socket.remotePort && remotePort === socket.localPort,
    );
    if (peer !== undefined) this.matched = new SocketWire(socket, peer, peer.bytesRead - socket.bytesWritten);
  }
}
