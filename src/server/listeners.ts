import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import type { Engine } from '../engine/engine.js';
import { error } from '../protocol/reply.js';
import { Session } from './session.js';
import { SocketTransport } from './socket-transport.js';

export interface ListenOptions {
  /** 0, the default, picks a free port. */
  port?: number;
  /** Loopback by default. */
  host?: string;
  /** A Unix socket, in place of a port. */
  path?: string;
}

export interface Endpoint {
  /** 0 for a Unix socket. */
  port: number;
  host: string;
  url: string;
}

/** The sockets that an instance accepts connections on. */
export class Listeners {
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();

  constructor(private readonly engine: Engine) {}

  async listen({ port = 0, host = '127.0.0.1', path }: ListenOptions): Promise<Endpoint> {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => this.accept(socket, path));
    server.listen(path ? { path } : { port, host, backlog: this.engine.settings['tcp-backlog'] });
    await once(server, 'listening');
    this.servers.push(server);
    if (path) return { port: 0, host: '', url: `unix://${path}` };
    const boundPort = (server.address() as AddressInfo).port;
    return { port: boundPort, host, url: `redis://${host}:${boundPort}` };
  }

  async close(): Promise<void> {
    const closings = this.servers.splice(0).map((server) => new Promise((resolve) => server.close(resolve)));
    for (const socket of this.sockets) socket.destroy();
    await Promise.all(closings);
  }

  private accept(socket: Socket, unixPath: string | undefined): void {
    const { engine } = this;
    this.sockets.add(socket);
    socket.once('close', () => this.sockets.delete(socket));
    const session = new Session(engine, new SocketTransport(socket, unixPath));
    if (engine.clients.size <= engine.settings.maxclients) return;
    engine.stats.connectionsRejected++;
    session.refuse(error('max number of clients reached'));
  }
}
