import type { CommandDeclaration } from '../../engine/command.js';
import { evalCommands } from './eval.js';
import { functionCommands } from './functions.js';

export const scriptCommands: readonly CommandDeclaration[] = [...evalCommands, ...functionCommands];
