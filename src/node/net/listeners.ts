import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import type { Engine } from '../../engine/engine.js';
import type { SocketsPort } from '../../engine/ports.js';
import { bind, type Place, placesOf, urlOf } from './binding.js';
import { Connections } from './connections.js';
import { withSharedReadBuffer } from './socket-handle.js';
import { tlsHandshaker } from './tls.js';

export interface ListenOptions {
  /** 0, the default, picks a free port. */
  port?: number;
  /** Loopback by default. */
  host?: string;
  /** A Unix socket, in place of a port. */
  path?: string;
  /** Serves TLS, with the certificates of the `tls-*` settings. */
  tls?: boolean;
}

export interface Endpoint {
  /** 0 for a Unix socket. */
  port: number;
  host: string;
  url: string;
}

/** How long closing waits for clients to take their last replies. */
const CLOSE_GRACE_MS = 200;

/** The addresses that an instance accepts connections on. */
export class Listeners implements SocketsPort {
  private readonly servers = new Map<Server, Place>();
  private readonly sockets = new Set<Socket>();
  private readonly connections: Connections;
  private handshake: ((socket: Socket) => void) | undefined = undefined;
  /** Unset once `start` has put the settings in charge. Until then `listen` is, and these places must stay. */
  private fixedPlaces: string | undefined;
  private lastChange: Promise<unknown> = Promise.resolve();
  private isClosed = false;
  /** Connections that came before the data was loaded. */
  private held: Map<Socket, Place> | undefined = undefined;

  constructor(private readonly engine: Engine) {
    this.connections = new Connections(engine);
    this.fixedPlaces = this.describeSettings();
  }

  get urls(): string[] {
    return [...this.servers.values()].map(urlOf);
  }

  get port(): number {
    return this.firstPort(false) || this.firstPort(true);
  }

  applySettings(): Promise<void> {
    return this.inTurn(() => this.followSettings());
  }

  /** Listens wherever the settings say, now and after CONFIG SET. */
  async start(): Promise<void> {
    this.fixedPlaces = undefined;
    await this.applySettings();
    if (this.servers.size === 0) throw new Error('There is nowhere to listen: give a port, a tls-port or a unixsocket');
  }

  /** Connections wait, unread, until `admitHeldClients`. */
  holdClients(): void {
    this.held = new Map();
  }

  admitHeldClients(): void {
    const { held = [] } = this;
    this.held = undefined;
    for (const [socket, place] of held) this.accept(socket, place);
  }

  listen({ port = 0, host = '127.0.0.1', path, tls = false }: ListenOptions): Promise<Endpoint> {
    return this.inTurn(async () => {
      if (tls) this.loadCertificates();
      const place = (await this.open(
        path ? { host: '', port: 0, path, isSecure: tls } : { host, port, isSecure: tls },
      ))!;
      Object.assign(this.engine.settings, { port: this.firstPort(false), 'tls-port': this.firstPort(true) });
      this.fixedPlaces &&= this.describeSettings();
      return { port: place.port, host: place.host, url: urlOf(place) };
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.lastChange;
    for (const server of this.servers.keys()) this.stop(server);
    for (const socket of this.held?.keys() ?? []) socket.destroy();
    const destroyAll = (): void => {
      for (const socket of this.sockets) socket.destroy();
    };
    const cancel = this.engine.platform.setTimer(destroyAll, CLOSE_GRACE_MS, true);
    await Promise.all([...this.sockets].map((socket) => new Promise((resolve) => socket.once('close', resolve))));
    cancel();
  }

  private inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.lastChange.then(change);
    // The failure belongs to whoever asked for that change.
    this.lastChange = result.catch(() => {});
    return result;
  }

  private describeSettings(): string {
    const { settings } = this.engine;
    return `${settings.bind} ${settings.port} ${settings['tls-port']}`;
  }

  private firstPort(isSecure: boolean): number {
    return [...this.servers.values()].find((place) => !place.path && place.isSecure === isSecure)?.port ?? 0;
  }

  private async followSettings(): Promise<void> {
    const { settings } = this.engine;
    if (this.fixedPlaces !== undefined && this.fixedPlaces !== this.describeSettings()) {
      throw new Error('an embedded instance listens only where its listen() says');
    }
    if (settings['tls-port'] !== 0) this.loadCertificates();
    if (this.fixedPlaces !== undefined) return;
    const wanted = new Map(placesOf(settings).map((place) => [urlOf(place), place]));
    for (const [server, place] of this.servers) if (!wanted.delete(urlOf(place))) this.stop(server);
    for (const place of wanted.values()) await this.open(place);
  }

  private loadCertificates(): void {
    this.handshake = tlsHandshaker(this.engine, (secured) => this.admit(secured, undefined));
  }

  /** Gives the place with its real port, or undefined if it was optional and is absent. */
  private async open(place: Place): Promise<Place | undefined> {
    if (this.isClosed) throw new Error('The instance is closed');
    const server = createServer({ allowHalfOpen: true, noDelay: true, pauseOnConnect: true }, (socket) => {
      if (this.held === undefined) this.accept(socket, place);
      else if (this.held.size < this.engine.settings.maxclients) this.held.set(socket, place);
      else socket.destroy();
    });
    if (!(await bind(server, place, this.engine.settings))) return undefined;
    server.on('error', ({ message }) => this.engine.log('warning', `Cannot accept a connection: ${message}`));
    const bound = place.path ? place : { ...place, port: (server.address() as AddressInfo).port };
    this.servers.set(server, bound);
    return bound;
  }

  /** The connections that it accepted stay. */
  private stop(server: Server): void {
    this.servers.delete(server);
    server.close();
  }

  private accept(accepted: Socket, { path, isSecure }: Place): void {
    const socket = isSecure ? accepted : withSharedReadBuffer(accepted);
    const keepAliveSeconds = this.engine.settings['tcp-keepalive'];
    this.sockets.add(socket);
    socket.once('close', () => this.sockets.delete(socket));
    if (!path && keepAliveSeconds > 0) socket.setKeepAlive(true, keepAliveSeconds * 1000);
    if (isSecure) this.handshake!(socket);
    else this.admit(socket, path);
  }

  private admit(socket: Socket, unixPath: string | undefined): void {
    if (this.engine.isClosed) socket.destroy();
    else this.connections.admit(socket, unixPath);
  }
}
