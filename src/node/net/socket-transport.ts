import type { Socket } from 'node:net';
import type { Ends } from '../../engine/request-pump.js';
import { descriptorOf, writeNow } from './socket-handle.js';
import type { Receiver, Transport } from './transport.js';

/** How long a client that does not read may keep a closing socket open. */
const CLOSE_GRACE_MS = 10_000;

const endpoint = (host: string, port: number | undefined): string =>
  host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;

export function endsOf(socket: Socket, unixPath?: string): Ends {
  if (unixPath) return { address: `${unixPath}:0`, localAddress: `${unixPath}:0`, isLocal: true };
  const host = socket.remoteAddress ?? '';
  const localAddress = endpoint(socket.localAddress ?? '', socket.localPort);
  return { address: endpoint(host, socket.remotePort), localAddress, isLocal: host === '127.0.0.1' || host === '::1' };
}

export class SocketTransport implements Transport {
  readonly ends: Ends;
  private readonly descriptor: number;

  constructor(
    readonly socket: Socket,
    unixPath?: string,
  ) {
    this.descriptor = descriptorOf(socket);
    this.ends = endsOf(socket, unixPath);
  }

  get queuedBytes(): number {
    return this.socket.writableLength;
  }

  start(receiver: Receiver): void {
    const { socket } = this;
    socket.on('data', (chunk: Buffer, length = chunk.length) => receiver.onData(chunk, length));
    socket.on('drain', () => receiver.onDrained());
    socket.on('end', () => receiver.onEnd());
    socket.on('close', () => receiver.onClose());
    // Whatever the error, 'close' follows it.
    socket.on('error', () => {});
  }

  writeNow(bytes: Buffer, start: number, end: number): number {
    const { socket, descriptor } = this;
    return descriptor >= 0 && socket.writable && socket.writableLength === 0
      ? writeNow(descriptor, bytes, start, end)
      : 0;
  }

  write(chunks: Buffer[]): void {
    if (!this.socket.writable) return;
    for (const chunk of chunks) {
      const written = this.writeNow(chunk, 0, chunk.length);
      if (written < chunk.length) this.socket.write(chunk.subarray(written));
    }
  }

  end(): void {
    // At once where nothing can be lost, so that a killed client is closed before its killer has the answer.
    if (this.descriptor >= 0 && this.queuedBytes === 0) this.destroy();
    else this.socket.setTimeout(CLOSE_GRACE_MS, () => this.destroy()).destroySoon();
  }

  destroy(): void {
    this.socket.destroy();
  }
}
