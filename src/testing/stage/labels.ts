import type { Engine } from '../../engine/engine.js';
import type { Bytes } from '../../support/bytes.js';
import { commandNameOf, keysOf } from '../commands.js';
import type { Choice, Divergence, Footprint } from '../search/step.js';

/** Anything longer may hold an id or a time. */
const LONGEST_FIXED_ARGUMENT = 2;
const IS_KEY = /^\d/;
const NEW_KEY = 'new key';

/** Says what must be the same for a command to count as repeated. */
export class Labels {
  /** The actors have been seen to send other ids from run to run. */
  private hasVaryingIds = false;
  private readonly knownKeys = new Set<string>();
  private readonly newKeys = new Set<string>();

  constructor(private readonly hasVaryingValues: boolean) {}

  /** Whether a label shows all of its command. */
  get areExact(): boolean {
    return !this.hasVaryingIds && !this.hasVaryingValues;
  }

  of(engine: Engine, args: Bytes[], masksIds = this.hasVaryingIds): string {
    if (!masksIds && !this.hasVaryingValues) return JSON.stringify(args);
    const rest = this.hasVaryingValues ? keysOf(engine, args) : args.slice(1);
    const masked = masksIds ? rest.map((arg) => (arg.length > LONGEST_FIXED_ARGUMENT ? '*' : arg)) : rest;
    return JSON.stringify([commandNameOf(engine, args)].concat(masked));
  }

  /** Gives true if the runs differed only in what may be ids, which then no longer count. */
  learnFrom(engine: Engine, { expected, found }: Divergence): boolean {
    const shapeOf = (choices: readonly (Choice & { args?: Bytes[] })[]): string =>
      choices.map(({ id, args }) => `${id} ${args && this.of(engine, args, true)}`).join();
    if (this.hasVaryingIds || expected.length === 0 || shapeOf(expected) !== shapeOf(found)) return false;
    this.hasVaryingIds = true;
    return true;
  }

  /**
   * The search compares steps of different runs, in which one key may have different random names. So all keys that
   * no earlier run has used also count as one and the same.
   */
  markNewKeys({ reads, writes }: Footprint): void {
    if (!this.hasVaryingIds) return;
    for (const names of [reads, writes]) {
      const fresh = [...names].filter((name) => IS_KEY.test(name) && !this.knownKeys.has(name));
      for (const name of fresh) this.newKeys.add(name);
      if (fresh.length > 0) names.add(NEW_KEY);
    }
  }

  endRun(): void {
    for (const name of this.newKeys) this.knownKeys.add(name);
    this.newKeys.clear();
  }
}
