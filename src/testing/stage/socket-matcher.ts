import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import type { Activity } from './activity.js';

const HOST = '127.0.0.1';

interface ClientEnd {
  readonly peer: Socket;
  readonly activity: Activity | undefined;
}

/**
 * The port that all clients connect to. It matches the two ends of each connection, which tells whose it is.
 * (A port for each actor would too, but node-redis builds its classes anew for each new URL, which is slow.)
 */
export class SocketMatcher {
  port = 0;
  private readonly accepted = new Map<number, Socket>();
  private readonly clientEnds = new Map<number, ClientEnd>();
  private readonly server = createServer({ noDelay: true }, (socket) => {
    // Whatever the error, 'close' follows it.
    socket.on('error', () => {});
    this.accepted.set(socket.remotePort!, socket);
    this.match(socket.remotePort!);
  });

  constructor(private readonly onMatched: (socket: Socket, peer: Socket, activity: Activity | undefined) => void) {}

  get url(): string {
    return `redis://${HOST}:${this.port}`;
  }

  /** Whether a client has connected, and has not been accepted yet. */
  get hasUnaccepted(): boolean {
    for (const [port, { peer }] of this.clientEnds) if (peer.destroyed) this.clientEnds.delete(port);
    return this.clientEnds.size > 0;
  }

  /** Whether some connection has no known client. */
  get hasUnmatched(): boolean {
    return this.accepted.size > 0;
  }

  async listen(): Promise<void> {
    await once(this.server.listen(0, HOST), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
  }

  /** Takes any socket of this process that has connected, to whichever server. */
  noteConnected(peer: Socket, activity: Activity | undefined): void {
    if (peer.remotePort !== this.port) return;
    activity?.otherSockets.delete(peer);
    this.clientEnds.set(peer.localPort!, { peer, activity });
    this.match(peer.localPort!);
  }

  close(): void {
    for (const socket of this.accepted.values()) socket.destroy();
    this.server.close();
  }

  private match(clientPort: number): void {
    const socket = this.accepted.get(clientPort);
    const clientEnd = this.clientEnds.get(clientPort);
    if (socket === undefined || clientEnd === undefined) return;
    this.accepted.delete(clientPort);
    this.clientEnds.delete(clientPort);
    this.onMatched(socket, clientEnd.peer, clientEnd.activity);
  }
}
