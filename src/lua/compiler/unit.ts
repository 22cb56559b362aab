import { intern, LONGEST_SHARED_STRING } from '../../support/bytes.js';
import type { LuaState } from '../runtime/state.js';

/** Constants past these are read from the pool, which is slower than a parameter but has no limit. */
const MOST_NAMED_CONSTANTS = 2000;

/** One piece of generated JavaScript. All that it uses, script text above all, reaches it through a pool. */
export class Unit {
  private readonly pool: unknown[] = [];
  private readonly names = new Map<unknown, string>();

  /** The code for a value that may be used many times. */
  use(value: unknown): string {
    if (typeof value === 'string' && value.length > LONGEST_SHARED_STRING) return this.add(value);
    let name = this.names.get(value);
    if (name === undefined) {
      name = this.add(typeof value === 'string' ? intern(value) : value);
      this.names.set(value, name);
    }
    return name;
  }

  add(value: unknown): string {
    const at = this.pool.push(value) - 1;
    return at < MOST_NAMED_CONSTANTS ? `k${at}` : `k[${at}]`;
  }

  evaluate(vm: LuaState, body: string): unknown {
    const named = this.pool.slice(0, MOST_NAMED_CONSTANTS);
    const parameters = ['vm', 'k', ...named.map((_, at) => `k${at}`)].join();
    return new Function(parameters, `"use strict";${body}`)(vm, this.pool, ...named);
  }
}
