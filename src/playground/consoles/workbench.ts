import type { Release } from '../../config/releases.js';
import type { WiredEngine } from '../../create-engine.js';
import { Signal } from '../../support/signal.js';
import { type FirstKeys, firstKeysOf, type Keyspace, readKeyspace } from '../instance/keys.js';
import { openEngine } from '../instance/open.js';
import { LastRun } from './last-run.js';
import { Terminal } from './terminal.js';

/** Redis waits five seconds before it answers BUSY, which is too long to watch. */
const BUSY_AFTER_MS = 1000;

/** Two consoles on one instance. They outlive it, and so does what was typed in them. */
export class Workbench {
  readonly changed = new Signal();
  readonly terminals: readonly Terminal[];
  lastRun: LastRun;
  private engine: WiredEngine;
  private firstKeys: FirstKeys | undefined = undefined;
  private lastKeyspace: Keyspace = { rows: [], count: 0 };

  constructor(public compat: Release) {
    this.engine = this.open();
    this.lastRun = new LastRun(this.engine);
    this.terminals = ['A', 'B'].map((name) => new Terminal(this.engine, name, this.changed));
    for (const { scriptStarted } of this.terminals) scriptStarted.listen(() => this.lastRun.forget());
  }

  get isRunningScript(): boolean {
    return this.engine.unit.isSuspended;
  }

  get killCommand(): string {
    return this.engine.runner.script?.sandbox.kind === 'function' ? 'FUNCTION KILL' : 'SCRIPT KILL';
  }

  /** While a script runs, the keys stay as they were last seen, since nobody may read half of its work. */
  keyspace(): Keyspace {
    if (this.isRunningScript) return this.lastKeyspace;
    this.firstKeys ??= firstKeysOf(this.engine);
    this.lastKeyspace = readKeyspace(this.engine, this.firstKeys);
    return this.lastKeyspace;
  }

  /** Replaces the instance with an empty one. The consoles print the reason; with none, they are cleared. */
  restart(reason?: string): void {
    this.engine.close();
    this.engine = this.open();
    this.lastRun = new LastRun(this.engine);
    this.firstKeys = undefined;
    this.lastKeyspace = { rows: [], count: 0 };
    for (const terminal of this.terminals) terminal.moveTo(this.engine, reason);
  }

  answerAs(compat: Release): void {
    if (compat === this.compat) return;
    this.compat = compat;
    this.restart(`This is a new, empty instance, which answers as ${compat}.`);
  }

  private open(): WiredEngine {
    const engine = openEngine({ compat: this.compat, 'busy-reply-threshold': BUSY_AFTER_MS });
    engine.unit.changesCommitted.listen(() => {
      this.firstKeys = undefined;
      this.changed.emit();
    });
    engine.ticked.listen(() => {
      if (this.lastKeyspace.rows.some(({ ttlSeconds }) => ttlSeconds !== undefined)) this.changed.emit();
    });
    engine.ports.lifetime = {
      startedAtMs: Date.now(),
      // An instance cannot close in the middle of the command that asks for it.
      shutdown: () =>
        Promise.resolve().then(() => this.restart('The server shut down. This is a new, empty instance.')),
      abortShutdown: () => false,
    };
    return engine;
  }
}
