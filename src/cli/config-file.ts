import { realpathSync, statSync } from 'node:fs';
import type { ConfigFile } from '../config/file.js';
import type { Settings } from '../config/settings.js';
import { replaceFile } from '../node/instance/replace-file.js';
import { readConfigFile } from './configuration.js';

export const configFileAt = (path: string, settingsAtStart: Settings): ConfigFile => ({
  path,
  settingsAtStart,
  edit: (change) => replaceFile(realpathSync(path), change(readConfigFile(path)), statSync(path).mode),
});
