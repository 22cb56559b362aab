import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { type KeySpec, keyAt } from '../../engine/key-specs.js';

/** Puts every command of a family in its ACL category, unless it names its own. */
export const family = (categories: string, commands: readonly CommandDeclaration[]): CommandDeclaration[] =>
  commands.map((command) => ({ categories, ...command }));

// The usual ways in which a command uses its one key.
export const INSPECTS: readonly KeySpec[] = [keyAt(1, 'RO')];
export const READS: readonly KeySpec[] = [keyAt(1, 'RO access')];
export const INSERTS: readonly KeySpec[] = [keyAt(1, 'RW insert')];
export const UPDATES: readonly KeySpec[] = [keyAt(1, 'RW update')];
export const READS_AND_UPDATES: readonly KeySpec[] = [keyAt(1, 'RW access update')];
export const OVERWRITES: readonly KeySpec[] = [keyAt(1, 'OW update')];
export const REMOVES: readonly KeySpec[] = [keyAt(1, 'RW delete')];
export const TAKES: readonly KeySpec[] = [keyAt(1, 'RW access delete')];
export const MOVES: readonly KeySpec[] = [...TAKES, keyAt(2, 'RW insert')];

export const RANDOM_OUTPUT = 'nondeterministic_output';
export const DRAWS = { tips: RANDOM_OUTPUT, traits: ['random'] } as const;
export const UNORDERED_OUTPUT = 'nondeterministic_output_order';

/** Whether a log or a replica takes effects. While none does, a hot command need not build its rewritten form. */
export const isLogging = (client: Client): boolean => client.engine.unit.effectsCommitted.isHeard;
