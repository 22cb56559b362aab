import { attachAccess } from '../commands/access/index.js';
import { commandTable } from '../commands/index.js';
import { attachOperations } from '../commands/operations/index.js';
import { inMemorySettings, type Settings } from '../engine/config/settings.js';
import { Engine } from '../engine/engine.js';
import type { Platform } from '../engine/platform.js';

/** An engine with every command, and no socket or file. */
export function createEngine(platform: Platform, settings: Settings = inMemorySettings()): Engine {
  const engine = new Engine(platform, commandTable, settings);
  attachAccess(engine);
  attachOperations(engine);
  return engine;
}
