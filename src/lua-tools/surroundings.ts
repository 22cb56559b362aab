import type { Release } from '../config/releases.js';
import { inMemorySettings } from '../config/settings.js';
import { createEngine } from '../create-engine.js';
import type { CommandTable } from '../engine/command-table.js';
import type { Platform } from '../engine/platform.js';
import { LuaTable } from '../lua/index.js';
import { LibraryLoader } from '../scripting/library-loader.js';
import { Sandbox } from '../scripting/sandbox.js';
import { ignore } from '../support/async.js';
import type { Bytes } from '../support/bytes.js';

/** Globals by name, and the members of libraries as `table.member`. */
export type Names = ReadonlySet<Bytes>;

/** What a script can see on one server. */
export interface Surroundings {
  readonly commands: CommandTable;
  readonly script: Names;
  readonly function: Names;
  /** While a library loads. */
  readonly loading: Names;
}

/** The engine is only looked at. */
const STILL: Platform = {
  nowMs: () => 0,
  monotonicMs: () => 0,
  random: () => 0,
  setTimer: () => ignore,
  defer: ignore,
  log: ignore,
};

function keysOf(table: LuaTable): Bytes[] {
  const keys: Bytes[] = [];
  for (let cursor = table.advance(0); cursor !== 0; cursor = table.advance(cursor)) {
    keys.push(String(table.keyAt(cursor)));
  }
  return keys;
}

function namesOf(globals: LuaTable, ...variables: Bytes[]): Names {
  const names = keysOf(globals).flatMap((name) => {
    const value = globals.getField(name);
    const members = value instanceof LuaTable && value !== globals ? keysOf(value) : [];
    return [name, ...members.map((member) => `${name}.${member}`)];
  });
  return new Set([...names, ...variables]);
}

const known = new Map<Release, Surroundings>();

export function surroundingsOf(compat: Release): Surroundings {
  if (!known.has(compat)) {
    const { runner, commands } = createEngine(STILL, { ...inMemorySettings(), compat });
    const loader = new LibraryLoader(runner);
    known.set(compat, {
      commands,
      script: namesOf(new Sandbox(runner, 'script').globals, 'KEYS', 'ARGV'),
      function: namesOf(loader.sandbox.globals),
      loading: namesOf(loader.loadGlobals),
    });
  }
  return known.get(compat)!;
}
