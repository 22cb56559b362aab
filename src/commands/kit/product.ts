import type { Engine } from '../../engine/engine.js';

/** Valkey can be told to pass for Redis, for clients that check the name. */
export const introducesAsValkey = ({ compat, settings }: Engine): boolean =>
  compat.product === 'valkey' && !settings['extended-redis-compatibility'];
