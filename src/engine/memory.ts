import type { Client } from './client.js';
import { type Command, FLAG } from './command.js';
import type { Engine } from './engine.js';

const LEAVES_TRANSACTION = ['exec', 'discard', 'quit', 'reset'];

/** About what an instance with no keys holds. */
export const EMPTY_INSTANCE_BYTES = 32 * 1024;

/** What `maxmemory` limits: the data and its indexes, without the free room in their buffers. */
export const usedMemoryBytes = (engine: Engine): number => EMPTY_INSTANCE_BYTES + engine.store.account.usedBytes;

/** Whether a request is refused while memory is out. Anything that is queued takes memory, even a read. */
export const needsMemory = (client: Client, command: Command, flagsOfCall: number): boolean =>
  (flagsOfCall & FLAG.denyoom) !== 0 ||
  (client.transaction !== undefined && !LEAVES_TRANSACTION.includes(command.name));
