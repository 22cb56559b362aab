import type { Socket } from 'node:net';
import type { Client } from '../../engine/client.js';
import type { Engine } from '../../engine/engine.js';
import { ErrorReply, error } from '../../protocol/reply.js';
import { FlushQueue } from './flush-queue.js';
import { Session } from './session.js';
import { SocketTransport } from './socket-transport.js';

const TOO_MANY_CLIENTS = error('max number of clients reached');
const PROTECTED_MODE = new ErrorReply(
  'DENIED Redis is running in protected mode because protected mode is enabled and no password is set for the default ' +
    'user. In this mode connections are only accepted from the loopback interface. To connect from other machines, ' +
    "set a password with 'requirepass' or an ACL user; or, on a network that you trust, set 'protected-mode no'.",
);
const SWEEP_INTERVAL_MS = 1000;

interface Accepted {
  readonly client: Client;
  /** Bytes in both directions at the last sweep, and when that count last changed. */
  byteCount: number;
  activeAtMs: number;
}

/** Such a client has a reason to be silent. */
const isWaiting = (client: Client): boolean =>
  client.kind !== 'normal' || client.pending !== undefined || client.subscriptionCount > 0 || client.isMonitor;

/** The sockets that were accepted: who is let in, and who is let go for being idle. */
export class Connections {
  private readonly bySocket = new Map<Socket, Accepted>();
  private readonly flushQueue: FlushQueue;
  private nextSweepAtMs = 0;

  constructor(private readonly engine: Engine) {
    this.flushQueue = new FlushQueue(engine.platform);
    engine.ticked.listen(() => {
      if (engine.settings.timeout > 0) this.closeIdle();
    });
  }

  admit(socket: Socket, unixPath?: string): void {
    const { engine } = this;
    const session = new Session(engine, new SocketTransport(socket, unixPath), this.flushQueue);
    this.bySocket.set(socket, { client: session.client, byteCount: -1, activeAtMs: 0 });
    socket.once('close', () => this.bySocket.delete(socket));
    const isExposed = engine.settings['protected-mode'] && !engine.requiresAuth && !session.isLocal;
    if (!isExposed && this.bySocket.size <= engine.settings.maxclients) return;
    engine.stats.connectionsRejected++;
    session.refuse(isExposed ? PROTECTED_MODE : TOO_MANY_CLIENTS);
  }

  private closeIdle(): void {
    const { platform, settings, unit } = this.engine;
    const nowMs = platform.monotonicMs();
    if (nowMs < this.nextSweepAtMs) return;
    this.nextSweepAtMs = nowMs + SWEEP_INTERVAL_MS;
    for (const [socket, connection] of this.bySocket) {
      const { client } = connection;
      const byteCount = socket.bytesRead + socket.bytesWritten - socket.writableLength;
      if (byteCount !== connection.byteCount || isWaiting(client) || unit.isSuspended) {
        connection.byteCount = byteCount;
        connection.activeAtMs = nowMs;
      } else if (nowMs - connection.activeAtMs >= settings.timeout * 1000) client.link.close();
    }
  }
}
