export { Atomis, type IoredisOptions } from './embedded/atomis.js';
export type { Connection } from './embedded/connection.js';
export * from './embedded/types.js';
export type { Finding } from './features/doctor/doctor.js';
export type { FindingKind } from './features/doctor/pitfalls.js';
export { Coverage } from './node/instance/coverage.js';
export type { ScriptCoverage } from './node/instance/coverage-report.js';
export type { Endpoint, ListenOptions } from './node/net/listeners.js';
