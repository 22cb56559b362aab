import { commandTable } from './commands/index.js';
import { attachOperations } from './commands/server/index.js';
import { inMemorySettings, type Settings } from './config/settings.js';
import { Engine } from './engine/engine.js';
import type { Platform } from './engine/platform.js';
import { attachAccess } from './features/acl/attach.js';

/** An engine with every command, and no socket or file. */
export function createEngine(platform: Platform, settings: Settings = inMemorySettings()): Engine {
  const engine = new Engine(platform, commandTable, settings);
  attachAccess(engine);
  attachOperations(engine);
  return engine;
}
