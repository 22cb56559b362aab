export const ROUNDS = Number(process.env.DIFFERENTIAL_ROUNDS ?? 1);
export const FIRST_SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
