// What `atomis explore` needs. It is bundled with the libraries, so that the server's own bundle stays whole.
export { explore } from '../explore.js';
export { MAX_ACTORS } from '../settings.js';
export type { ExploreOptions, ExploreResult, FaultKind } from '../types.js';
export { CommandFailed, Shell } from './shell.js';
