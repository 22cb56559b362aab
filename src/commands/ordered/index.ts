import type { CommandDeclaration } from '../../engine/command.js';
import { geoCommands } from './geo.js';
import { geoSearchCommands } from './geo-search.js';
import { sortedSetAlgebraCommands } from './sorted-set-algebra.js';
import { sortedSetPopCommands } from './sorted-set-pops.js';
import { sortedSetRangeCommands } from './sorted-set-ranges.js';
import { sortedSetCommands } from './sorted-sets.js';
import { xgroupCommand } from './stream-groups.js';
import { xinfoCommand } from './stream-info.js';
import { streamPendingCommands } from './stream-pending.js';
import { streamReadingCommands } from './stream-reading.js';
import { streamCommands } from './streams.js';

export const orderedCommands: readonly CommandDeclaration[] = [
  ...sortedSetCommands,
  ...sortedSetRangeCommands,
  ...sortedSetPopCommands,
  ...sortedSetAlgebraCommands,
  ...geoCommands,
  ...geoSearchCommands,
  ...streamCommands,
  ...streamReadingCommands,
  ...streamPendingCommands,
  xgroupCommand,
  xinfoCommand,
];
