import { AsyncResource } from 'node:async_hooks';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { platform } from '../stage/stage.js';

const HOST = '127.0.0.1';
const SUBSCRIBES = /(^|\n)[ps]?subscribe\s/i;
/** A subscriber that is silent cannot be told from one that waits for a message, so it gets this long to act. */
const SUBSCRIBER_GRACE_MS = 300;
const NAP = new Int32Array(new SharedArrayBuffer(4));

/**
 * A port for one other process. The explorer knows a connection by the code that opened it, so each is passed on
 * from the async context in which the relay was made.
 */
export class Relay {
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer(
    { noDelay: true },
    AsyncResource.bind((socket: Socket) => this.passOn(socket)),
  );
  private hasSubscribed = false;
  private busyUntilMs = 0;

  constructor(private readonly target: URL) {}

  async listen(): Promise<{ host: string; port: number }> {
    await once(this.server.listen(0, HOST), 'listening');
    return { host: HOST, port: (this.server.address() as AddressInfo).port };
  }

  /** Waits until all that the process sent has been passed on. */
  async drain(): Promise<void> {
    await new Promise((resolve) => this.server.close(resolve));
  }

  destroy(): void {
    this.busyUntilMs = 0;
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private passOn(socket: Socket): void {
    const upstream = connect({ host: this.target.hostname, port: Number(this.target.port), noDelay: true });
    this.sockets.add(socket);
    socket.on('data', (chunk: Buffer) => {
      this.hasSubscribed ||= SUBSCRIBES.test(chunk.toString('latin1'));
      this.busyUntilMs = 0;
      upstream.write(chunk);
    });
    upstream.on('data', (chunk: Buffer) => {
      socket.write(chunk);
      if (!this.hasSubscribed) return;
      this.busyUntilMs = platform.monotonicMs() + SUBSCRIBER_GRACE_MS;
      this.keepBusy();
    });
    // Whatever the error, 'close' follows it.
    socket.on('error', () => {}).on('close', () => upstream.end());
    upstream.on('error', () => {}).on('close', () => socket.end());
  }

  /** The explorer waits for an actor's immediates, where it would skip a timer. */
  private keepBusy(): void {
    if (platform.monotonicMs() >= this.busyUntilMs) return;
    Atomics.wait(NAP, 0, 0, 1);
    setImmediate(() => this.keepBusy());
  }
}
