import type { Ends } from '../../engine/request-pump.js';

/** A byte stream to one client: a TCP, TLS or Unix socket, or a stream inside the process. */
export interface Transport {
  readonly ends: Ends;
  /** Written, and not yet taken by the other side. */
  readonly queuedBytes: number;
  start(receiver: Receiver): void;
  /** Gives the number of bytes that could be passed on at once, with nothing kept. */
  writeNow(bytes: Buffer, start: number, end: number): number;
  write(chunks: Buffer[]): void;
  /** Closes once everything written has gone out. */
  end(): void;
  destroy(): void;
}

export interface Receiver {
  /** The chunk may be reused after the call. */
  onData(chunk: Buffer, length: number): void;
  onDrained(): void;
  /** The client will send nothing more, but may still read. */
  onEnd(): void;
  onClose(): void;
}
