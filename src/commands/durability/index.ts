import type { CommandDeclaration } from '../../engine/command.js';

export const durabilityCommands: readonly CommandDeclaration[] = [];
