#!/usr/bin/env node
import { defaultSettings } from '../engine/config/settings.js';
import { Instance } from '../server/instance.js';
import { nodePlatform } from '../server/node-platform.js';

async function main(argv: string[]): Promise<void> {
  const settings = defaultSettings();
  if (argv.includes('--port')) settings.port = Number(argv[argv.indexOf('--port') + 1]);
  if (argv.includes('--enable-debug-command')) settings['enable-debug-command'] = 'yes';
  const instance = await Instance.open(
    nodePlatform((_level, message) => console.log(message)),
    settings,
  );
  const { url } = await instance.listeners.listen({ port: settings.port });
  console.log(`Ready to accept connections at ${url}`);
}

void main(process.argv.slice(2));
