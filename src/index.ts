export { Atomis } from './embedded/atomis.js';
