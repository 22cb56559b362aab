import { AsyncResource } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { followedSockets, haveReadAll } from './wire.js';

const REQUEST_ARRIVES = 'http.server.request.start';
/** These tell of connections that were kept alive from before. */
const REQUEST_LEAVES = ['undici:client:sendHeaders', 'http.client.request.start'];

/** Follows HTTP requests to servers of this thread, so that the handler counts as part of the actor that asked. */
export class LocalHttp {
  private readonly clientEnds = new Map<string, Socket>();
  private readonly pairs = new Map<Socket, Socket>();

  constructor(private readonly onRequest: () => void) {
    subscribe(REQUEST_ARRIVES, this.noteArrival);
    for (const name of REQUEST_LEAVES) subscribe(name, this.noteDeparture);
  }

  /** Whether no request or response is on its way. */
  get isQuiet(): boolean {
    for (const [serverEnd, clientEnd] of this.pairs) {
      if (clientEnd.destroyed) this.pairs.delete(serverEnd);
      // A client that has stopped reading has all that it wants for now.
      else if (clientEnd.readableLength === 0 && !haveReadAll(serverEnd, clientEnd)) return false;
    }
    return true;
  }

  noteClientEnd(socket: Socket): void {
    const ports = `${socket.localPort} ${socket.remotePort}`;
    if (socket.remotePort === undefined || this.clientEnds.get(ports) === socket) return;
    this.clientEnds.set(ports, socket);
    socket.once('close', () => this.clientEnds.delete(ports));
  }

  close(): void {
    unsubscribe(REQUEST_ARRIVES, this.noteArrival);
    for (const name of REQUEST_LEAVES) unsubscribe(name, this.noteDeparture);
  }

  private readonly noteDeparture = (message: unknown): void => {
    const { socket, request } = message as { socket?: Socket; request: { socket?: Socket } };
    const clientEnd = socket ?? request.socket;
    if (clientEnd) this.noteClientEnd(clientEnd);
  };

  private readonly noteArrival = (message: unknown): void => {
    const { socket, request } = message as { socket: Socket; request: IncomingMessage };
    const clientEnd = this.clientEnds.get(`${socket.remotePort} ${socket.localPort}`);
    if (clientEnd === undefined) return;
    followedSockets.add(clientEnd);
    this.pairs.set(socket, clientEnd);
    this.onRequest();
    // From Node 24 on, the events of the body would not inherit the context.
    request.emit = AsyncResource.bind(request.emit.bind(request));
  };
}
