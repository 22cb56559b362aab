import { type LuaFailure, missingGlobal, type Site } from '../lua/index.js';
import { type Bytes, bytesFromText } from '../support/bytes.js';
import type { ScriptFiles } from './script-files.js';

/** Of a deeper stack, this many calls are kept from each end. */
const CALLS_AT_EACH_END = 10;

/** Gives the function that words a failure's calls, since most tracebacks are never read. */
export function tracebackOf({ calls, value }: LuaFailure, files: ScriptFiles): () => Bytes[] {
  const global = missingGlobal(calls[0], value);
  const omittedCount = Math.max(calls.length - 2 * CALLS_AT_EACH_END, 0);
  const kept = calls.toSpliced(CALLS_AT_EACH_END, omittedCount);
  return () => {
    const lines = kept.map((site, at) => describeCall(site, files, at === 0 ? global : undefined));
    return omittedCount === 0 ? lines : lines.toSpliced(CALLS_AT_EACH_END, 0, `... ${omittedCount} more calls`);
  };
}

function describeCall({ chunk, line }: Site, files: ScriptFiles, global: Bytes | undefined): Bytes {
  const file = chunk.text === undefined ? undefined : files.find(chunk.text);
  const place = file === undefined ? `${chunk.short}:${line}` : `${bytesFromText(file.path)}:${line + file.lineOffset}`;
  return `${chunk.functionName}${global === undefined ? '' : ` [global '${global}']`} (${place})`;
}
