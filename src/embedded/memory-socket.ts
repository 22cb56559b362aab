import { Duplex } from 'node:stream';
import type { Engine } from '../engine/engine.js';
import { Session } from '../node/net/session.js';
import type { Receiver, Transport } from '../node/net/transport.js';
import { inMicrotask } from '../support/microtask.js';
import type { Pacer } from './pacer.js';

/** The server's end of a `MemorySocket`. */
class MemoryTransport implements Transport {
  readonly ends = 'embedded';
  receiver!: Receiver;

  constructor(readonly socket: MemorySocket) {}

  get queuedBytes(): number {
    return this.socket.readableLength;
  }

  start(receiver: Receiver): void {
    this.receiver = receiver;
  }

  // The client's code must not run in the middle of a commit, so what it sees waits for a microtask.
  writeNow(): number {
    return 0;
  }

  write(chunks: Buffer[]): void {
    inMicrotask(() => {
      for (const chunk of chunks) this.socket.push(chunk);
      // Left alone, the stream may hand the data on only after a `process.nextTick`, which may be faked.
      while (this.socket.readableFlowing && this.socket.read() !== null);
    });
  }

  end(): void {
    inMicrotask(() => this.socket.push(null));
  }

  destroy(): void {
    inMicrotask(() => this.socket.destroy());
  }
}

/** What a client library takes for a connected socket, with a session at the other end and no kernel between. */
export class MemorySocket extends Duplex {
  /** ioredis waits for `connect` while this is set, and otherwise for `process.nextTick`, which may be faked. */
  connecting = true;
  private readonly transport = new MemoryTransport(this);
  private unsent: Buffer[] = [];
  private readonly stopFollowingClock: () => void;

  constructor(
    private readonly engine: Engine,
    private readonly pacer: Pacer,
  ) {
    super({ allowHalfOpen: false });
    new Session(engine, this.transport);
    this.stopFollowingClock = engine.clock.aboutToJump.listen(() => this.deliver());
    engine.platform.defer(() => this.announceConnection());
  }

  /** Whether each end has seen all that the other wrote. */
  get isQuiet(): boolean {
    return !this.connecting && this.unsent.length === 0 && this.readableLength === 0;
  }

  private announceConnection(): void {
    this.connecting = false;
    if (!this.writable) return;
    // The second is what a client with the `tls` option waits for.
    for (const event of ['connect', 'secureConnect']) this.emit(event);
  }

  setNoDelay(): this {
    return this;
  }

  setKeepAlive(): this {
    return this;
  }

  setTimeout(): this {
    return this;
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    // A client notes that it awaits a reply only after it has written the request.
    if (this.unsent.push(chunk) === 1) {
      if (this.pacer.isDue()) this.engine.platform.defer(this.deliver);
      else inMicrotask(this.deliver);
    }
    done();
  }

  override _read(): void {
    if (this.readableLength > 0) inMicrotask(() => this.transport.receiver.onDrained());
  }

  override _final(done: () => void): void {
    this.deliver();
    this.transport.receiver.onEnd();
    done();
  }

  override _destroy(failure: Error | null, done: (failure: Error | null) => void): void {
    this.stopFollowingClock();
    this.transport.receiver.onClose();
    done(failure);
  }

  private readonly deliver = (): void => {
    const { unsent } = this;
    if (unsent.length === 0) return;
    this.unsent = [];
    const bytes = unsent.length === 1 ? unsent[0] : Buffer.concat(unsent);
    this.transport.receiver.onData(bytes, bytes.length);
  };
}
