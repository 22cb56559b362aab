import type { CommandDeclaration } from '../../engine/command.js';
import { dumpCommands } from './dump.js';

export const durabilityCommands: readonly CommandDeclaration[] = [...dumpCommands];
