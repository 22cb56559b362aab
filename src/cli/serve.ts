import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MessagePort } from 'node:worker_threads';
import { defaultSettings, type Settings } from '../config/settings.js';
import type { Engine } from '../engine/engine.js';
import { ATOMIS_VERSION } from '../engine/version.js';
import { Instance } from '../node/instance/instance.js';
import { nodePlatform } from '../node/instance/platform.js';
import { configFileAt } from './config-file.js';
import type { Configuration } from './configuration.js';
import { openLog } from './log.js';

type StopSignal = 'SIGINT' | 'SIGTERM';

function whereDataIs({ dir, appendonly, appenddirname, appendfsync, dbfilename, save }: Settings): string {
  if (appendonly) return `Data is kept in ${join(dir, appenddirname)} (appendfsync ${appendfsync})`;
  if (save.length > 0)
    return `Data is kept in ${join(dir, dbfilename)}; a crash loses what came after the last snapshot`;
  return `Data is in memory only; SAVE writes ${join(dir, dbfilename)}`;
}

/** As in Redis, the server runs on without the file: the stock config names one that only root can write. */
function writePidFile(engine: Engine): () => void {
  const { pidfile } = engine.settings;
  if (pidfile === '') return () => {};
  try {
    writeFileSync(pidfile, `${process.pid}\n`);
    return () => rmSync(pidfile, { force: true });
  } catch (thrown) {
    engine.log('warning', `Cannot write the pidfile: ${(thrown as Error).message}`);
    return () => {};
  }
}

function announce({ engine, listeners }: Instance): void {
  const { settings } = engine;
  if (settings.supervised !== 'no' && process.env.NOTIFY_SOCKET !== undefined) {
    engine.log('warning', 'Atomis cannot tell systemd that it is ready. Give its unit Type=exec, and not Type=notify.');
  }
  engine.log('notice', `Listening on ${listeners.urls.join(', ')}`);
  engine.log('notice', whereDataIs(settings));
  engine.log('notice', 'Ready to accept connections');
}

/** Runs the server until it has shut down. `control` is told when it is ready, and brings the signals. */
export async function serve({ settings: given, configPath }: Configuration, control: MessagePort): Promise<void> {
  // An object that came from another thread is a hash table to V8, and slow to read.
  const settings = Object.assign(defaultSettings(), given);
  const log = openLog(settings.logfile);
  if (!['warning', 'nothing'].includes(settings.loglevel))
    log('notice', `Atomis ${ATOMIS_VERSION} (compat ${settings.compat}) is starting`);
  const configFile = configPath === undefined ? undefined : configFileAt(configPath, given);
  const instance = await Instance.open({ ...nodePlatform(log), ownsProcess: true }, settings, {
    configFile,
    listens: true,
  });
  const { engine } = instance;
  const removePidFile = writePidFile(engine);
  control.on('message', (signal: StopSignal) => {
    engine.log('warning', `Received ${signal}, shutting down`);
    instance.shutdown(settings[signal === 'SIGINT' ? 'shutdown-on-sigint' : 'shutdown-on-sigterm']).catch(() => {
      engine.log('warning', 'Still serving, so that no data is lost. SHUTDOWN NOSAVE stops the server regardless.');
    });
  });
  announce(instance);
  control.postMessage('ready');
  await instance.closed;
  removePidFile();
  engine.log('notice', 'Atomis has stopped');
}
