import type { Engine } from '../../engine/engine.js';
import { RequestPump } from '../../engine/request-pump.js';
import { ErrorReply, type Reply } from '../../protocol/reply.js';
import { RequestParser } from '../../protocol/request-parser.js';
import { ignore, reasonOf } from '../../support/async.js';
import type { Bytes } from '../../support/bytes.js';
import { nextOf } from '../../support/signal.js';
import { endsOf } from '../net/socket-transport.js';
import { withoutArguments } from './handshake.js';
import type { History } from './history.js';
import type { PrimarySocket } from './primary-socket.js';
import type { Replicas } from './replicas.js';

/** A place in the stream, and the same place in this replica's log. */
interface Progress {
  readonly offset: number;
  readonly logMark: number;
}

/**
 * The primary as a client of this replica: it runs the stream, and answers nothing. Bytes enter the history, and
 * reach further replicas, only when the unit that they belong to has run. A unit that fails ends the link.
 */
export class PrimaryLink extends RequestPump {
  readonly send = ignore;
  /** It ended at something in the stream that it cannot read or apply. */
  hasRefused = false;
  /** Called once, when the first unit has been applied. */
  onProgress: () => void = ignore;
  private readonly parser = new RequestParser();
  /** Received, and not yet in the history. */
  private readonly unpublished: Buffer[] = [];
  // Counted from the start of this connection's stream.
  private receivedBytes = 0;
  private appliedBytes = 0;
  private publishedBytes = 0;
  /** The earliest progress that was reported before it was synced. */
  private unsynced: Progress | undefined = undefined;
  private earlyTicksLeft = 5;
  private closeReason = 'the connection was closed on this side';

  constructor(
    private readonly engine: Engine,
    private readonly socket: PrimarySocket,
    private readonly history: History,
    private readonly replicas: Replicas,
  ) {
    super(engine, endsOf(socket.socket), 'primary');
    this.client.isAuthenticated = true;
    this.client.dbIndex = history.dbIndex;
  }

  override get inputBytes(): number {
    return this.receivedBytes - this.publishedBytes;
  }

  /** Rejects when the connection ends, with the reason. */
  async run(): Promise<never> {
    const { engine, parser, socket } = this;
    this.acknowledge();
    for (;;) {
      const chunk = await socket.read();
      socket.assertOpen();
      this.unpublished.push(chunk);
      this.receivedBytes += chunk.length;
      parser.feed(chunk);
      this.pump();
      while (this.isHeld && this.inputBytes > engine.settings['client-query-buffer-limit']) {
        await nextOf(engine.ticked, engine.closed);
        socket.assertOpen();
      }
    }
  }

  tick(): void {
    // Redis starts the stream at the first acknowledgement after its snapshot process has ended, so the one that
    // follows a quick load may have come too early.
    if (this.receivedBytes === 0 && this.earlyTicksLeft-- > 0) this.acknowledge();
    this.pump();
  }

  /** Tells the primary how far this replica is, once that much is on this replica's disk. */
  acknowledge(): void {
    const { barrier } = this.engine;
    this.publish();
    if (this.engine.ports.persistence?.isAheadOfDisk) return;
    const progress = { offset: this.history.offset, logMark: this.client.logMark };
    if (barrier.isOpen) this.report(progress);
    else barrier.wait((failure) => failure ?? this.report(progress));
  }

  /** The primary may be waiting to hear of it, for WAITAOF. */
  onSynced(): void {
    if (this.unsynced !== undefined) this.acknowledge();
  }

  override complete(reply: Reply): void {
    super.complete(reply);
    this.publish();
  }

  /** By a long script, by CLIENT PAUSE, or by a test. */
  private get isHeld(): boolean {
    return this.client.pending !== undefined || this.engine.pause.isActive || this.history.isHeld;
  }

  private report(progress: Progress): void {
    const { persistence } = this.engine.ports;
    const synced = [progress, this.unsynced].find((each) => each && persistence?.isSyncedTo(each.logMark));
    if (synced !== undefined || this.unsynced === undefined) this.unsynced = synced === progress ? undefined : progress;
    const args = ['REPLCONF', 'ACK', `${progress.offset}`];
    this.socket.send(synced === undefined ? args : [...args, 'FACK', `${synced.offset}`]);
  }

  private refuse(reason: string): void {
    this.hasRefused = true;
    this.closeReason = reason;
    this.close();
  }

  protected hangUp(): void {
    this.socket.close(this.closeReason);
  }

  protected override pump(): void {
    if (this.isHeld) return;
    super.pump();
    this.publish();
  }

  protected nextRequest(): Bytes[] | undefined {
    try {
      return this.parser.next();
    } catch (thrown) {
      // Resuming would only bring the same bytes again.
      this.history.forget();
      this.refuse(`its stream cannot be read: ${reasonOf(thrown)}`);
      return undefined;
    }
  }

  protected answer(reply: Reply): void {
    const { client } = this;
    if (reply instanceof ErrorReply) this.refuseUnit(reply);
    else if (client.transaction === undefined) {
      if (this.appliedBytes === 0) this.onProgress();
      this.appliedBytes = this.parser.offset;
      this.history.dbIndex = client.dbIndex;
    }
  }

  /** Nothing of the unit is left: its queue goes with the client, and an EXEC or a script has rolled itself back. */
  private refuseUnit(failure: ErrorReply): void {
    this.engine.stats.replication.unexpected_error_replies++;
    this.publish();
    const name = this.client.command?.name ?? 'command';
    const reason = withoutArguments(failure.message);
    this.refuse(`its ${name} after offset ${this.history.offset} cannot be applied: ${reason}`);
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
