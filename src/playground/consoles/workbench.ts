import { Signal } from '../../support/signal.js';
import { type Keyspace, readKeyspace } from '../instance/keys.js';
import { openEngine } from '../instance/open.js';
import { Terminal } from './terminal.js';

/** Redis waits five seconds before it answers BUSY, which is too long to watch. */
const BUSY_AFTER_MS = 1000;
const MAX_DATA_BYTES = 256 * 1024 * 1024;

/** One instance with two consoles on it. */
export class Workbench {
  readonly changed = new Signal();
  private readonly engine = openEngine({ 'busy-reply-threshold': BUSY_AFTER_MS, maxmemory: MAX_DATA_BYTES });
  readonly terminals = ['A', 'B'].map((name) => new Terminal(this.engine, name, this.changed));
  private lastKeyspace: Keyspace = { rows: [], count: 0 };

  constructor() {
    this.engine.unit.changesCommitted.listen(() => this.changed.emit());
    this.engine.ticked.listen(() => {
      if (this.lastKeyspace.rows.some(({ ttlSeconds }) => ttlSeconds !== undefined)) this.changed.emit();
    });
  }

  get isRunningScript(): boolean {
    return this.engine.unit.isSuspended;
  }

  /** While a script runs, the keys stay as they were last seen, since nobody may read half of its work. */
  keyspace(): Keyspace {
    if (!this.isRunningScript) this.lastKeyspace = readKeyspace(this.engine);
    return this.lastKeyspace;
  }

  close(): void {
    this.engine.close();
  }
}
