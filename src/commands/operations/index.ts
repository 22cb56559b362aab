import type { CommandDeclaration } from '../../engine/command.js';

export const operationCommands: readonly CommandDeclaration[] = [];
