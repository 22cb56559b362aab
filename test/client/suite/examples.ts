import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

/** Runs Node in the project's folder, where `atomis` means the built package. It must exit by itself. */
export async function runNode(args, url) {
  const options = { cwd: ROOT, env: { ...process.env, REDIS_URL: url ?? '' }, timeout: 25_000 };
  return (await promisify(execFile)(process.execPath, args, options)).stdout.trim();
}

/** `urlOf` gives the server to use, or nothing for an embedded Atomis. */
export function exampleTests(urlOf) {
  it.concurrent.each([
    ['flash-sale', 'Sold 50 to 50 buyers, 0 left'],
    ['transfer', 'Ann has 2500 cents and Bob has 7500'],
    ['leaderboard', 'cy 85 ann 80 bob 60'],
    ['lock', 'Released by the former holder: false, by the holder: true'],
    ['rate-limiter', 'Allowed 10 of 25 requests'],
  ])('runs the %s example', async (name, output) => {
    expect(await runNode(['--import', 'tsx', `examples/${name}.ts`], urlOf())).toBe(output);
  });
}
