import type { CommandDeclaration } from '../../engine/command.js';
import { hashCommands } from './hashes.js';

export const dataCommands: readonly CommandDeclaration[] = [...hashCommands];
