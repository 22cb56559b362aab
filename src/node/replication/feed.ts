import type { Effect } from '../../engine/effects.js';
import type { Engine } from '../../engine/engine.js';
import type { Cancel } from '../../engine/platform.js';
import { TO_REPLICAS } from '../../engine/unit.js';
import { coalesced } from '../../support/async.js';
import type { Bytes } from '../../support/bytes.js';
import { inMicrotask } from '../../support/microtask.js';
import { EffectEncoder } from '../persistence/effect-encoder.js';
import type { History } from './history.js';
import type { Replicas } from './replicas.js';

/** With this much encoded, the stream does not wait for the event loop, which an embedded caller may never let turn. */
const BATCH_BYTES = 64 * 1024;

/** Turns a primary's commits into its stream. All that one turn of the event loop commits leaves in one write. */
export class Feed {
  /** Where the last write ends. What follows it is only pings and requests for acknowledgement. */
  writtenOffset = 0;
  private readonly encoder = new EffectEncoder(TO_REPLICAS);
  private stopListening: Cancel | undefined = undefined;

  constructor(
    private readonly engine: Engine,
    private readonly history: History,
    private readonly replicas: Replicas,
  ) {
    this.encoder.selectsInsideMulti = engine.compat.selectsInsideMulti;
  }

  start(): void {
    this.writtenOffset = this.history.offset;
    this.encoder.forgetDatabase();
    this.stopListening ??= this.engine.unit.effectsCommitted.listen((effects) => this.onCommit(effects));
  }

  stop(): void {
    this.flush();
    this.stopListening?.();
    this.stopListening = undefined;
  }

  /** Adds a command that is no write. */
  inject(args: Bytes[]): void {
    if (this.stopListening === undefined) return;
    this.encoder.output.write(args, 2);
    this.schedule();
  }

  /** Makes this a place where a reader can start, whichever database it has selected. */
  cut(): void {
    this.flush();
    this.encoder.forgetDatabase();
  }

  readonly flush = (): void => {
    const { output } = this.encoder;
    if (output.length > 0) this.replicas.publish(output.take());
  };

  private readonly flushAfterTurn = coalesced((run) => this.engine.platform.defer(run), this.flush);
  private readonly flushAfterCommit = coalesced(inMicrotask, this.flush);

  private onCommit(effects: Iterable<Effect>): void {
    if (!this.encoder.encode(effects)) return;
    const { unit } = this.engine;
    unit.streamOffset = this.writtenOffset = this.history.offset + this.encoder.output.length;
    if (unit.author !== undefined) unit.author.writeOffset = this.writtenOffset;
    this.schedule();
  }

  /** Never flushes at once: the append-only file may have yet to hear of this commit, and close the barrier. */
  private schedule(): void {
    this.flushAfterTurn();
    if (this.encoder.output.length >= BATCH_BYTES) this.flushAfterCommit();
  }
}
