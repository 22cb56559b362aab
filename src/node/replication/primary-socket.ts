import type { LookupAddress } from 'node:dns';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { Address } from '../../config/settings.js';
import type { Engine } from '../../engine/engine.js';
import { ReplyWriter } from '../../protocol/reply-writer.js';
import { LF } from '../../support/ascii.js';
import { ignore } from '../../support/async.js';
import { type Bytes, bytesFromArray } from '../../support/bytes.js';
import { connectSecurely } from '../net/tls.js';
import { hasTimedOut } from './timing.js';

const MAX_LINE_BYTES = 4096;

/** What `bind-source-addr` names. As in Redis, it may be a host name. */
export async function sourceAddressOf({ settings }: Engine): Promise<LookupAddress | undefined> {
  const name = settings['bind-source-addr'];
  return name === '' ? undefined : process.getBuiltinModule('node:dns').promises.lookup(name);
}

/** One connection to the primary. It is read piece by piece, so what is not asked for stays with the primary. */
export class PrimarySocket {
  readonly socket: Socket;
  lastReadAtMs: number;
  private readonly readyEvent: string;
  private readonly chunks: AsyncIterator<Buffer>;
  private readonly writer = new ReplyWriter();
  private putBack: Buffer | undefined = undefined;
  private waitingSinceMs: number | undefined = undefined;
  private failure: Error | undefined = undefined;

  constructor(
    private readonly engine: Engine,
    address: Address,
    /** The local address to connect from. */
    source: LookupAddress | undefined,
  ) {
    const { settings } = engine;
    const route = { ...address, localAddress: source?.address, family: source?.family };
    const socket = settings['tls-replication'] ? connectSecurely(settings, route) : connect(route);
    this.socket = socket;
    this.readyEvent = settings['tls-replication'] ? 'secureConnect' : 'connect';
    // Whoever waits on the socket gets the error.
    socket.setNoDelay(true).on('error', ignore);
    this.chunks = socket[Symbol.asyncIterator]();
    this.lastReadAtMs = engine.platform.monotonicMs();
  }

  async connected(): Promise<void> {
    await this.timed(() => once(this.socket, this.readyEvent));
  }

  /** The next bytes that have come. It rejects once the connection has ended. */
  async read(): Promise<Buffer> {
    const { putBack } = this;
    this.putBack = undefined;
    if (putBack !== undefined) return putBack;
    const { done, value } = await this.timed(() => this.chunks.next());
    if (done) throw new Error('the primary closed the connection');
    this.lastReadAtMs = this.engine.platform.monotonicMs();
    this.engine.stats.replication.total_net_repl_input_bytes += value.length;
    return value;
  }

  /** Gives back the end of what `read` gave last. */
  unread(rest: Buffer): void {
    if (rest.length > 0) this.putBack = rest;
  }

  /** Skips empty lines, which a primary sends while it prepares a snapshot. */
  async readLine(): Promise<Bytes> {
    let line = '';
    while (line.length <= MAX_LINE_BYTES) {
      const chunk = await this.read();
      const end = chunk.indexOf(LF);
      line += bytesFromArray(chunk, 0, end < 0 ? chunk.length : end);
      if (end < 0) continue;
      this.unread(chunk.subarray(end + 1));
      line = line.trimEnd();
      if (line !== '') return line;
    }
    throw new Error("the other side does not speak Redis's protocol");
  }

  send(args: Bytes[]): void {
    this.writer.write(args, 2);
    this.socket.write(Buffer.concat(this.writer.take()));
  }

  ask(args: Bytes[]): Promise<Bytes> {
    this.send(args);
    return this.readLine();
  }

  keepAlive(): void {
    this.socket.write('\n');
  }

  checkTimeout(): void {
    if (this.waitingSinceMs !== undefined && hasTimedOut(this.engine, this.waitingSinceMs)) {
      this.close('the primary was silent for longer than repl-timeout');
    }
  }

  close(reason: string): void {
    this.failure ??= new Error(reason);
    this.socket.destroy(this.failure);
  }

  /** Throws if `close` was called. */
  assertOpen(): void {
    if (this.failure !== undefined) throw this.failure;
  }

  private async timed<Result>(wait: () => Promise<Result>): Promise<Result> {
    this.assertOpen();
    this.waitingSinceMs = this.engine.platform.monotonicMs();
    const result = await wait();
    this.waitingSinceMs = undefined;
    return result;
  }
}
