import type { Client, Link } from '../../engine/client.js';
import { type Outcome, PENDING } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { Signal } from '../../support/signal.js';

/** A connection inside the page. Replies keep their protocol types, so they can be shown as redis-cli shows them. */
export class Connection implements Link {
  readonly localAddress = 'playground:0';
  readonly isLocal = true;
  readonly inputBytes = 0;
  readonly outputBytes = 0;
  readonly completed = new Signal<[Reply]>();
  readonly pushed = new Signal<[Reply]>();
  readonly closed = new Signal();
  readonly client: Client;

  constructor(
    private readonly engine: Engine,
    name: Bytes,
  ) {
    this.client = engine.connect(this);
    this.client.name = name;
  }

  get address(): string {
    return `playground:${this.client.id}`;
  }

  execute(args: Bytes[]): Outcome {
    this.client.lastActiveAtMs = this.engine.coarseNowMs;
    return this.engine.dispatcher.execute(this.client, args);
  }

  /** For a command that neither blocks nor runs long. */
  call(args: Bytes[]): Reply {
    const outcome = this.execute(args);
    if (outcome === PENDING) throw new Error(`${args[0]} did not answer at once`);
    return outcome;
  }

  complete(reply: Reply): void {
    this.completed.emit(reply);
  }

  send(reply: Reply): void {
    this.pushed.emit(reply);
  }

  close(): void {
    // The command that asks for this, such as QUIT, is still running.
    queueMicrotask(() => {
      if (this.client.isClosed) return;
      this.engine.disconnect(this.client);
      this.closed.emit();
    });
  }
}
