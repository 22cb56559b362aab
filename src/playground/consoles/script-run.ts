import { sourceOf } from '../../lua-tools/source.js';

/** A script, with its keys and arguments as they were typed. */
export interface ScriptRun {
  readonly source: string;
  readonly keys: string;
  readonly args: string;
}

export const isLibrary = ({ source }: ScriptRun): boolean => sourceOf(source).isLibrary;
