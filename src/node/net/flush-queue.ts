import type { Platform } from '../../engine/platform.js';
import { coalesced } from '../../support/async.js';
import type { Output } from './output.js';

/** Enough to spread the cost of a wake-up, and few enough that the clients work while the server does. */
const BATCH_SIZE = 32;

/**
 * A write to a client process that sleeps also pays for waking it. So when many sockets have something to read
 * at once, their replies go out in batches.
 */
export class FlushQueue {
  private readonly outputs: Output[] = [];
  private lastOutput: Output | undefined = undefined;
  private readonly flushAfterTurn = coalesced(
    (run) => this.platform.defer(run),
    () => this.flush(),
  );

  constructor(private readonly platform: Platform) {}

  add(output: Output): void {
    // A client on its own has nobody to wait for.
    if (output === this.lastOutput) output.flush();
    else if (this.outputs.push(output) >= BATCH_SIZE) this.flush();
    else this.flushAfterTurn();
    this.lastOutput = output;
  }

  private flush(): void {
    for (const output of this.outputs.splice(0)) output.flush();
  }
}
