// The other side of the replication protocol, played by hand.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { decodeReply, encodeRequest, readFrame } from '../../helpers/raw-client.js';
import { eventually } from './nodes.js';

export const encode = (...commands) => commands.map((command) => encodeRequest(command.split(' '))).join('');

/** One end of a connection, which keeps what it receives until the test takes it. */
class Peer {
  received = '';

  constructor(socket) {
    this.socket = socket;
    this.closed = new Promise((resolve) => socket.once('close', resolve));
    socket.setNoDelay(true).setEncoding('latin1');
    socket.on('data', (chunk) => {
      this.received += chunk;
    });
    // A reset shows up as the close that follows it.
    socket.on('error', () => {});
    onTestFinished(() => socket.destroy());
  }

  write(bytes) {
    this.socket.write(bytes, 'latin1');
  }

  async take(length) {
    await eventually(() => expect(this.received.length).toBeGreaterThanOrEqual(length));
    const taken = this.received.slice(0, length);
    this.received = this.received.slice(length);
    return taken;
  }

  async line() {
    await eventually(() => expect(this.received).toContain('\r\n'));
    return (await this.take(this.received.indexOf('\r\n') + 2)).trim();
  }

  /** The next command, with spaces between its arguments. */
  async command() {
    await eventually(() => {
      this.received = this.received.replace(/^\n+/, '');
      expect(readFrame(this.received)).toBeDefined();
    });
    return decodeReply(await this.take(readFrame(this.received).end)).join(' ');
  }

  /** A snapshot that starts with its length. */
  async snapshot() {
    return this.take(Number((await this.line()).slice(1)));
  }
}

export function dial({ port }, ...commands) {
  const peer = new Peer(connect(port, '127.0.0.1'));
  peer.write(encode(...commands));
  return peer;
}

export const PRIMARY_ID = 'a1'.repeat(20);

/** Listens like a primary. `accept` plays the handshake with the next replica, up to its PSYNC. */
export async function fakePrimary() {
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  async function next() {
    await eventually(() => expect(sockets).not.toEqual([]));
    return new Peer(sockets.shift());
  }
  async function accept() {
    const peer = await next();
    for (peer.request = await peer.command(); !peer.request.startsWith('PSYNC'); peer.request = await peer.command()) {
      peer.write(peer.request === 'PING' ? '+PONG\r\n' : '+OK\r\n');
    }
    return peer;
  }
  return { port: server.address().port, next, accept };
}
