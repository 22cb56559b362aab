// The playground is one script with its packages inside, so their licences are shipped beside it.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';

const FOLDER = 'dist/playground';
const PACKAGE_FOLDER = /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;

function noticeOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (file === undefined) throw new Error(`${name} has no licence file, so it cannot be bundled`);
  return `${name} ${version}\n\n${readFileSync(join(folder, file), 'utf8').trim()}\n`;
}

export async function buildPlayground() {
  const { output } = await build({
    input: 'src/playground/main.tsx',
    platform: 'browser',
    tsconfig: 'src/playground/tsconfig.json',
    output: { dir: FOLDER, format: 'iife', minify: true, postBanner: '/*! For licences, see licenses.txt */' },
  });
  const packages = new Set(output[0].moduleIds.flatMap((id) => PACKAGE_FOLDER.exec(id) ?? []));
  writeFileSync(
    join(FOLDER, 'licenses.txt'),
    [...packages]
      .sort()
      .map(noticeOf)
      .join(`\n${'-'.repeat(80)}\n\n`),
  );
  cpSync('src/playground/static', FOLDER, { recursive: true });
}
