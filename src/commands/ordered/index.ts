import type { CommandDeclaration } from '../../engine/command.js';

export const orderedCommands: readonly CommandDeclaration[] = [];
