export { Atomis, type IoredisOptions } from './embedded/atomis.js';
export type { Connection } from './embedded/connection.js';
export * from './embedded/types.js';
export type { Finding } from './engine/doctor/doctor.js';
export type { FindingKind } from './engine/doctor/pitfalls.js';
export type { Endpoint, ListenOptions } from './server/listeners.js';
