import type { Client, Link } from '../engine/client.js';
import { PENDING } from '../engine/command.js';
import type { Engine } from '../engine/engine.js';
import { ignore } from '../persistence/waiting.js';
import { ErrorReply, type Reply } from '../protocol/reply.js';
import { RequestParser } from '../protocol/request-parser.js';
import { SocketTransport } from '../server/socket-transport.js';
import { type Bytes, bytesToText } from '../support/bytes.js';
import { countersOf } from './counters.js';
import type { History } from './history.js';
import type { PrimarySocket } from './primary-socket.js';
import type { Replicas } from './replicas.js';
import { nextOf } from './timing.js';

/**
 * The primary as a client of this replica: it runs the stream, and answers nothing. Bytes enter the history, and
 * reach further replicas, only when the unit that they belong to has run.
 */
export class PrimaryLink implements Link {
  readonly address: string;
  readonly localAddress: string;
  readonly isLocal: boolean;
  readonly outputBytes = 0;
  readonly send = ignore;
  private readonly client: Client;
  private readonly parser = new RequestParser();
  /** Received, and not yet in the history. */
  private readonly unpublished: Buffer[] = [];
  // Counted from the start of this connection's stream.
  private receivedBytes = 0;
  private appliedBytes = 0;
  private publishedBytes = 0;
  private nudgesLeft = 5;
  private proceed: () => void = ignore;

  constructor(
    private readonly engine: Engine,
    private readonly socket: PrimarySocket,
    private readonly history: History,
    private readonly replicas: Replicas,
  ) {
    const ends = new SocketTransport(socket.socket);
    this.address = ends.address;
    this.localAddress = ends.localAddress;
    this.isLocal = ends.isLocal;
    this.client = engine.connect(this, 'primary');
    this.client.isAuthenticated = true;
    this.client.dbIndex = history.dbIndex;
  }

  get inputBytes(): number {
    return this.receivedBytes - this.publishedBytes;
  }

  /** Rejects when the connection ends, with the reason. */
  async run(): Promise<never> {
    const { engine, parser, socket } = this;
    this.acknowledge();
    for (;;) {
      const chunk = await socket.read();
      while (engine.guards.active.some(({ rank }) => rank === 'pause')) await nextOf(engine.ticked);
      socket.assertOpen();
      this.unpublished.push(chunk);
      this.receivedBytes += chunk.length;
      parser.feed(chunk);
      while (!this.runReceived()) {
        await new Promise<void>((resolve) => {
          this.proceed = resolve;
        });
        socket.assertOpen();
      }
    }
  }

  /**
   * Redis starts the stream at the first acknowledgement after its snapshot process has ended, so the one that
   * follows a quick load may come too early.
   */
  nudge(): void {
    if (this.receivedBytes === 0 && this.nudgesLeft-- > 0) this.acknowledge();
  }

  /** Tells the primary how far this replica is, once that much is on this replica's disk. */
  acknowledge(): void {
    const { barrier } = this.engine;
    this.publish();
    const args = ['REPLCONF', 'ACK', `${this.history.offset}`];
    if (barrier.isOpen) this.socket.send(args);
    else barrier.wait((failure) => failure ?? this.socket.send(args));
  }

  complete(reply: Reply): void {
    this.finishCommand(reply);
    this.publish();
    this.proceed();
  }

  close(): void {
    this.socket.close('the connection was closed on this side');
    this.engine.disconnect(this.client);
    this.engine.dispatcher.whenIdle(() => this.proceed());
  }

  /** Gives false if a command has to wait for a long script. */
  private runReceived(): boolean {
    const { client, parser } = this;
    const { dispatcher } = this.engine;
    try {
      for (let args: Bytes[] | undefined = parser.next(); args !== undefined; args = parser.next()) {
        const outcome = dispatcher.execute(client, args);
        if (outcome === PENDING) return false;
        this.finishCommand(outcome);
      }
      return true;
    } finally {
      this.publish();
    }
  }

  private finishCommand(reply: Reply): void {
    const { client } = this;
    if (reply instanceof ErrorReply) this.report(reply);
    else if (Array.isArray(reply)) for (const item of reply) if (item instanceof ErrorReply) this.report(item);
    if (client.transaction !== undefined) return;
    this.appliedBytes = this.parser.offset;
    this.history.dbIndex = client.dbIndex;
  }

  private report({ message }: ErrorReply): void {
    countersOf(this.engine).unexpected_error_replies++;
    this.engine.log('warning', `A command from the primary failed, so the data may differ: ${bytesToText(message)}`);
  }

  private publish(): void {
    const { unpublished } = this;
    let leftBytes = this.appliedBytes - this.publishedBytes;
    if (leftBytes === 0) return;
    this.publishedBytes = this.appliedBytes;
    let count = 0;
    for (; leftBytes > 0 && unpublished[count].length <= leftBytes; count++) leftBytes -= unpublished[count].length;
    const chunks = unpublished.splice(0, count);
    if (leftBytes > 0) {
      chunks.push(unpublished[0].subarray(0, leftBytes));
      unpublished[0] = unpublished[0].subarray(leftBytes);
    }
    this.replicas.publish(chunks);
  }
}
