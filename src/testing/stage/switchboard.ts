import { type AddressInfo, createServer, type Socket } from 'node:net';
import type { Activity } from './activity.js';

const HOST = '127.0.0.1';

interface Caller {
  readonly peer: Socket;
  readonly activity: Activity | undefined;
}

/**
 * The port that all clients connect to. It matches the two ends of each connection, which tells whose it is.
 * (A port for each actor would too, but node-redis builds its classes anew for each new URL, which is slow.)
 */
export class Switchboard {
  private port = 0;
  private readonly accepted = new Map<number, Socket>();
  private readonly callers = new Map<number, Caller>();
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
  get isRinging(): boolean {
    for (const [port, { peer }] of this.callers) if (peer.destroyed) this.callers.delete(port);
    return this.callers.size > 0;
  }

  /** Whether some connection has no known client. */
  get hasStranger(): boolean {
    return this.accepted.size > 0;
  }

  listen(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.server.once('error', reject).listen(0, HOST, () => {
        this.port = (this.server.address() as AddressInfo).port;
        resolve();
      });
    });
  }

  /** Takes any socket of this process that has connected, to whichever server. */
  noteConnected(peer: Socket, activity: Activity | undefined): void {
    if (peer.remotePort !== this.port) return;
    activity?.otherSockets.delete(peer);
    this.callers.set(peer.localPort!, { peer, activity });
    this.match(peer.localPort!);
  }

  close(): void {
    for (const socket of this.accepted.values()) socket.destroy();
    this.server.close();
  }

  private match(clientPort: number): void {
    const socket = this.accepted.get(clientPort);
    const caller = this.callers.get(clientPort);
    if (socket === undefined || caller === undefined) return;
    this.accepted.delete(clientPort);
    this.callers.delete(clientPort);
    this.onMatched(socket, caller.peer, caller.activity);
  }
}
