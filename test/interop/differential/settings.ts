export const ROUNDS = Number(process.env.DIFFERENTIAL_ROUNDS ?? 1);
export const FIRST_SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);

/** Elsewhere, Redis's long doubles have 64 bits of precision or fewer, and only numbers that are exact in binary print the same. */
export const HAS_WIDE_LONG_DOUBLES = process.platform === 'linux' && process.arch === 'arm64';
