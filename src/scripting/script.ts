import type { LuaFunction } from '../lua/index.js';
import type { Bytes } from '../support/bytes.js';
import type { Sandbox } from './sandbox.js';

/** Something that can be run: an EVAL script or a registered function. */
export class Script {
  runCount = 0;

  constructor(
    /** Its SHA-1, or its function name. */
    readonly name: Bytes,
    /** From `SCRIPT_FLAG`. */
    readonly flags: number,
    readonly main: LuaFunction,
    readonly sandbox: Sandbox,
  ) {}
}
