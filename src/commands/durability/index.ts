import type { CommandDeclaration } from '../../engine/command.js';
import { dumpCommands } from './dump.js';
import { savingCommands } from './saving.js';

export const durabilityCommands: readonly CommandDeclaration[] = [...dumpCommands, ...savingCommands];
