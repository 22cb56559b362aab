import type { CommandDeclaration } from '../../engine/command.js';
import { bitFieldCommands } from './bitfields.js';
import { bitmapCommands } from './bitmaps.js';
import { counterCommands } from './counters.js';
import { databaseCommands } from './databases.js';
import { expiryCommands } from './expiry.js';
import { hashCommands } from './hashes.js';
import { hyperLogLogCommands } from './hyperloglogs.js';
import { keyCommands } from './keys.js';
import { lcsCommands } from './lcs.js';
import { listCommands } from './lists.js';
import { objectCommands } from './object.js';
import { queueCommands } from './queues.js';
import { setAlgebraCommands } from './set-algebra.js';
import { setCommands } from './sets.js';
import { sortCommands } from './sort.js';
import { stringCommands } from './strings.js';
import { substringCommands } from './substrings.js';

export const dataCommands: readonly CommandDeclaration[] = [
  ...bitFieldCommands,
  ...bitmapCommands,
  ...counterCommands,
  ...databaseCommands,
  ...expiryCommands,
  ...hashCommands,
  ...hyperLogLogCommands,
  ...keyCommands,
  ...lcsCommands,
  ...listCommands,
  ...objectCommands,
  ...queueCommands,
  ...setAlgebraCommands,
  ...setCommands,
  ...sortCommands,
  ...stringCommands,
  ...substringCommands,
];
