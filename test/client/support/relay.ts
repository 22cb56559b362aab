import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Sits between clients and servers on loopback, and breaks connections on request. */
export class Relay {
  /** The relay's port for each server's port. */
  ports = new Map();
  connections = new Set();
  lostReplies = 0;
  /** Everything that clients have sent. Set it to a string to start recording. */
  sent = undefined;
  isDown = false;
  #servers = [];
  #trap;

  static async start(serverPorts) {
    const relay = new Relay();
    for (const port of serverPorts) {
      const server = createServer({ noDelay: true }, (socket) => relay.#join(socket, port)).listen(0, '127.0.0.1');
      await once(server, 'listening');
      relay.#servers.push(server);
      relay.ports.set(port, server.address().port);
    }
    return relay;
  }

  #join(near, port) {
    if (this.isDown) return near.destroy();
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    const cut = () => {
      this.connections.delete(connection);
      near.destroy();
      far.destroy();
    };
    const connection = { cut, near, hasWatched: false, onReply: undefined };
    this.connections.add(connection);
    for (const socket of [near, far]) socket.on('error', cut).on('close', cut);
    near.on('data', (chunk) => {
      const text = chunk.toString('latin1');
      if (this.sent !== undefined) this.sent += text;
      connection.hasWatched ||= /\nwatch\r/i.test(text);
      if (this.#trap?.pattern.test(text)) {
        connection.onReply = this.#trap.onReply;
        this.#trap = undefined;
      }
      far.write(chunk);
    });
    far.on('data', (chunk) => {
      if (connection.onReply) connection.onReply(connection, chunk);
      else near.write(chunk);
    });
  }

  /** The next request that matches reaches the server, but its connection is cut in place of the reply. */
  loseReplyTo(pattern) {
    const onReply = (connection) => {
      this.lostReplies++;
      connection.cut();
    };
    this.#trap = { pattern, onReply };
  }

  /** Resolves, once the server has answered the next request that matches, with a function that passes the reply on. */
  holdReplyTo(pattern) {
    return new Promise((resolve) => {
      const held = [];
      const onReply = (connection, chunk) => {
        held.push(chunk);
        resolve(() => {
          connection.onReply = undefined;
          connection.near.write(Buffer.concat(held));
        });
      };
      this.#trap = { pattern, onReply };
    });
  }

  cut(isChosen = () => true) {
    for (const connection of [...this.connections].filter(isChosen)) connection.cut();
  }

  cutWatchers() {
    this.cut((connection) => connection.hasWatched);
  }

  reset() {
    this.cut();
    this.#trap = undefined;
    Object.assign(this, { sent: undefined, isDown: false, lostReplies: 0 });
  }

  async stop() {
    this.cut();
    await Promise.all(this.#servers.map((server) => new Promise((resolve) => server.close(resolve))));
  }
}
