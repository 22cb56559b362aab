import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { encodeRequest } from '../../test/helpers/raw-client.js';
import type { Server } from './servers.js';

export type Request = (string | number)[];

const END = 'end of batch';
const END_REQUEST = Buffer.from(encodeRequest(['ECHO', END]));

export const encode = (requests: Request[]): Buffer => Buffer.from(requests.map(encodeRequest).join(''), 'latin1');

/** A connection that does not parse replies, so that a large one costs the server's time and not the client's. */
export class Pipeline {
  private constructor(private readonly socket: Socket) {}

  static async open({ port }: Server): Promise<Pipeline> {
    const socket = connect(port, '127.0.0.1').setNoDelay(true);
    await once(socket, 'connect');
    return new Pipeline(socket);
  }

  /** Gives the milliseconds until the last reply. It rejects on an error reply; no stored value may look like one. */
  send(requests: Buffer): Promise<number> {
    const { socket } = this;
    const startMs = performance.now();
    let tail = '\n';
    return new Promise<number>((resolve, reject) => {
      socket.on('close', () => reject(new Error('The server closed the connection')));
      socket.on('data', (chunk: Buffer) => {
        const text = tail + chunk.toString('latin1');
        const failure = /\n-[A-Z]{3,} [^\r]*/.exec(text);
        if (failure) reject(new Error(failure[0].trim()));
        else if (text.endsWith(`${END}\r\n`)) resolve(performance.now() - startMs);
        tail = text.slice(-END_REQUEST.length);
      });
      socket.cork();
      socket.write(requests);
      socket.write(END_REQUEST);
      socket.uncork();
    }).finally(() => socket.removeAllListeners('data').removeAllListeners('close'));
  }

  /** Sends `count` requests, a batch at a time, as a loader does. */
  async load(count: number, requestAt: (index: number) => Request, batchSize = 1000): Promise<void> {
    let previous: Promise<unknown> | undefined;
    for (let first = 0; first < count; first += batchSize) {
      const batch = encode(
        Array.from({ length: Math.min(batchSize, count - first) }, (_, at) => requestAt(first + at)),
      );
      await previous;
      previous = this.send(batch);
    }
    await previous;
  }

  close(): void {
    this.socket.destroy();
  }
}
