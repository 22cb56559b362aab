import type { CommandDeclaration } from '../../engine/command.js';
import { counterCommands } from './counters.js';
import { databaseCommands } from './databases.js';
import { expiryCommands } from './expiry.js';
import { hashCommands } from './hashes.js';
import { keyCommands } from './keys.js';
import { setCommands } from './sets.js';
import { stringCommands } from './strings.js';

export const dataCommands: readonly CommandDeclaration[] = [
  ...counterCommands,
  ...databaseCommands,
  ...expiryCommands,
  ...hashCommands,
  ...keyCommands,
  ...setCommands,
  ...stringCommands,
];
