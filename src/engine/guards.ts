import type { ErrorReply } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import type { Client } from './client.js';
import type { Command, POSTPONED } from './command.js';

/** The order in which checks run, which decides the error when several would refuse. */
const RANKS = ['interception', 'access', 'cluster', 'memory', 'disk', 'replication', 'loading', 'pause'] as const;

/** A check that a feature switches on while it applies. None runs for a trusted client. */
export interface Guard {
  readonly rank: (typeof RANKS)[number];
  /**
   * For a request from a connection, before it runs or is queued. `flags` are those of this call: for EXEC
   * and scripts, of what they will run.
   */
  admit?(client: Client, command: Command, args: Bytes[], flags: number): ErrorReply | typeof POSTPONED | undefined;
  /** For each queued command once more, as EXEC reaches it. */
  admitQueued?(client: Client, command: Command, args: Bytes[]): ErrorReply | undefined;
  /** For a script that is about to start. */
  admitScript?(client: Client, script: ScriptTraits): ErrorReply | undefined;
  /** For each command that a script calls. `client` is the script client, and `client.caller` the connection. */
  admitScripted?(client: Client, command: Command, args: Bytes[], script: ScriptTraits): ErrorReply | undefined;
}

export type ScriptFlagName =
  'no-writes' | 'allow-oom' | 'allow-stale' | 'no-cluster' | 'allow-cross-slot-keys' | 'atomic';

/** What guards may know of a script's run. */
export interface ScriptTraits {
  readonly keys: readonly Bytes[];
  /** False for an EVAL script without a `#!` line: it is checked command by command, and not up front. */
  readonly declaresFlags: boolean;
  has(flag: ScriptFlagName): boolean;
  /** Whether it has called a write command yet. */
  readonly hasWritten: boolean;
}

export class Guards {
  active: readonly Guard[] = [];

  set(guard: Guard, isActive: boolean): void {
    if (this.active.includes(guard) === isActive) return;
    const guards = isActive ? [...this.active, guard] : this.active.filter((other) => other !== guard);
    this.active = guards.sort((first, second) => RANKS.indexOf(first.rank) - RANKS.indexOf(second.rank));
  }
}
