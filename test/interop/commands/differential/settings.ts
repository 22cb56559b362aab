export const ROUNDS = Number(process.env.DIFFERENTIAL_ROUNDS ?? 1);
export const FIRST_SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
/** The compats to compare in full, separated by commas. Without it, later servers get only a slice. */
const NAMED = process.env.DIFFERENTIAL_COMPAT?.split(',');
export const COMPATS = NAMED ?? ['redis-7.0', 'redis-7.4', 'redis-8.8', 'valkey-8', 'valkey-9'];
export const isSliced = (compat) => NAMED === undefined && compat !== 'redis-7.0';
