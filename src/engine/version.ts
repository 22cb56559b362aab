/** The Redis that Atomis behaves as. Clients choose their commands by it. */
export const REDIS_VERSION = '7.0.15';

export const ATOMIS_VERSION = '0.1.0';
