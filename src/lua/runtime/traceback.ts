import type { Bytes } from '../../support/bytes.js';
import { READONLY_TABLE } from './errors.js';
import type { Site } from './site.js';
import type { LuaState } from './state.js';
import type { LuaValue } from './values.js';

/** The calls that the error in flight has ended, innermost first. */
export function takeCallStack(vm: LuaState): Site[] {
  const callers = vm.abandonedCalls.splice(0);
  // A function that records its calls also records itself when the error is its own.
  if (callers[0]?.chunk === vm.site.chunk) callers.shift();
  return [vm.site, ...callers];
}

/** The global that a failure at this place tried to read or set, if it does not exist. */
export function missingGlobal({ other }: Site, error: LuaValue): Bytes | undefined {
  if (typeof error !== 'string') return undefined;
  if (error.endsWith(READONLY_TABLE)) return other?.name;
  return /nonexistent global variable '(\w{1,200})'$/.exec(error.slice(-256))?.[1];
}
