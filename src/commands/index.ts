import { CommandTable } from '../engine/command-table.js';
import { accessCommands } from './access/index.js';
import { atomisCommand } from './atomis.js';
import { connectionCommands } from './connection.js';
import { dataCommands } from './data/index.js';
import { durabilityCommands } from './durability/index.js';
import { operationCommands } from './operations/index.js';
import { orderedCommands } from './ordered/index.js';
import { replicationCommands } from './replication/index.js';
import { scriptCommands } from './scripts/index.js';
import { transactionCommands } from './transactions.js';

export const commandTable = new CommandTable([
  ...connectionCommands,
  ...transactionCommands,
  atomisCommand,
  ...scriptCommands,
  ...dataCommands,
  ...orderedCommands,
  ...accessCommands,
  ...operationCommands,
  ...durabilityCommands,
  ...replicationCommands,
]);
