import type { CommandDeclaration } from '../../engine/command.js';

export const accessCommands: readonly CommandDeclaration[] = [];
