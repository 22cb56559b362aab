// Bundles each entry point, since loading a few files takes a fraction of the time that hundreds do.
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'rolldown';
import { buildPlayground } from './build-playground.mjs';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const packages = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
const external = (id) => id.startsWith('node:') || packages.some((name) => id === name || id.startsWith(`${name}/`));
const libraries = { index: 'src/index.ts', client: 'src/client/index.ts', testing: 'src/testing/index.ts' };

const bundle = (input, format, extension) =>
  build({
    input,
    external,
    platform: 'node',
    output: {
      dir: 'dist',
      format,
      entryFileNames: `[name].${extension}`,
      chunkFileNames: `chunks/[name].${extension}`,
    },
  });

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  bundle({ ...libraries, cli: 'src/cli/main.ts' }, 'esm', 'js'),
  bundle(libraries, 'cjs', 'cjs'),
  buildPlayground(),
]);
chmodSync('dist/cli.js', 0o755);
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--emitDeclarationOnly', '--noCheck'], {
  stdio: 'inherit',
});
