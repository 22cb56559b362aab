import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chromium } from 'playwright-core';
import { ATOMIS_CLI } from '../../helpers/processes.js';

/** The built `atomis playground`, on a free port. */
export async function startPlayground() {
  const child = spawn(process.execPath, [ATOMIS_CLI, 'playground', '--port', '0'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'close');
  const [line] = await Promise.race([once(child.stdout, 'data'), exited]);
  const url = /http:\S+/.exec(String(line))?.[0];
  if (url === undefined) throw new Error(`The playground did not start: ${line}`);
  return {
    url,
    async stop() {
      child.kill();
      await exited;
    },
  };
}

export const launchChromium = () =>
  chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
    args: ['--disable-gpu', '--disable-quic'],
  });
