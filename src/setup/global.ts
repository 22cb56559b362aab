import type { Atomis } from '../embedded/atomis.js';

declare global {
  /** The instance of this test file, under `atomis/jest` or `atomis/vitest`. */
  var atomis: Atomis;
}
