import { isPending } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { RequestPump } from '../../engine/request-pump.js';
import type { Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { Signal } from '../../support/signal.js';

export interface PageRequest {
  readonly args: Bytes[];
  readonly label: string;
  readonly onReply?: (reply: Reply) => void;
}

/** A connection inside the page. Replies keep their protocol types, so they can be shown as redis-cli shows them. */
export class PageLink extends RequestPump {
  readonly unsent: PageRequest[] = [];
  readonly started = new Signal<[PageRequest]>();
  /** Replies, and what no command asked for. */
  readonly received = new Signal<[Reply]>();
  readonly closed = new Signal();
  private current: PageRequest | undefined = undefined;

  constructor(engine: Engine, name: Bytes) {
    super(engine, 'playground');
    this.client.name = name;
  }

  /** Runs the command once those before it have been answered. */
  submit(request: PageRequest): void {
    this.unsent.push(request);
    this.pump();
  }

  /** For a command that neither blocks, runs long nor closes the connection. */
  call(args: Bytes[]): Reply {
    const outcome = this.execute(args);
    if (isPending(outcome)) throw new Error(`${args[0]} did not answer at once`);
    return outcome;
  }

  send(reply: Reply): void {
    if (!this.client.isClosed) this.received.emit(reply);
  }

  protected nextRequest(): Bytes[] | undefined {
    const next = this.unsent.shift();
    if (next === undefined) return undefined;
    this.client.lastActiveAtMs = this.client.engine.coarseNowMs;
    this.current = next;
    this.started.emit(next);
    return next.args;
  }

  protected answer(reply: Reply): void {
    this.send(reply);
    this.current?.onReply?.(reply);
  }

  protected hangUp(): void {
    this.closed.emit();
  }
}
