import { commandTableOf } from '../../src/commands/index.js';
import { compatOf } from '../../src/engine/compat.js';

/** The real server, of `.ci/servers`, that each of these compats is compared with. */
export const REFERENCES = {
  'redis-7.0': 'redis7.0-x86',
  'redis-7.4': 'redis7.4-x86',
  'redis-8.0': 'redis8.0',
  'redis-8.8': 'redis8.8-x86',
  'valkey-8': 'valkey8',
  'valkey-9': 'valkey9',
};

export const commandsOf = (compat = 'redis-8.8') => commandTableOf(compatOf(compat));
