import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { ignore } from '../support/async.js';

const NEW_SOCKET = 'net.client.socket';
const EVENTS_OF_AN_END = ['error', 'end', 'close', 'data'];

/**
 * An app seldom closes its client. Told of the server's end, it would throw, or try for ever to reconnect and so keep
 * the runner alive. Gives the function that ends this thread's connections to the port without a word to their owners.
 */
export function trackClientSockets(port: number): () => void {
  const sockets = new Set<Socket>();
  const track = (message: unknown): void => {
    const { socket } = message as { socket: Socket };
    socket.once('connect', () => socket.remotePort === port && sockets.add(socket));
    socket.once('close', () => sockets.delete(socket));
  };
  subscribe(NEW_SOCKET, track);
  return () => {
    unsubscribe(NEW_SOCKET, track);
    for (const socket of sockets) {
      for (const event of EVENTS_OF_AN_END) socket.removeAllListeners(event);
      socket.on('error', ignore).destroy();
    }
  };
}
