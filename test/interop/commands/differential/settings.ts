export const ROUNDS = Number(process.env.DIFFERENTIAL_ROUNDS ?? 1);
export const FIRST_SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
/** The compats to compare, separated by commas. */
export const COMPATS = (process.env.DIFFERENTIAL_COMPAT ?? 'redis-7.0').split(',');
