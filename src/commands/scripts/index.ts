import type { CommandDeclaration } from '../../engine/command.js';

export const scriptCommands: readonly CommandDeclaration[] = [];
