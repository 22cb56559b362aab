// Bundles each entry point, since loading a few files takes a fraction of the time that hundreds do.
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'rolldown';
import { buildPlayground } from './build-playground.mjs';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const packages = [...Object.keys(manifest.dependencies), 'jest-environment-node', 'vitest'];
const external = (id) => id.startsWith('node:') || packages.some((name) => id === name || id.startsWith(`${name}/`));
const libraries = { index: 'src/index.ts', client: 'src/client/index.ts', testing: 'src/testing/index.ts' };

/** Rolldown declares classes with `var`, which makes each `new` and `instanceof` check that the class is unchanged. */
const constantClasses = {
  name: 'constant-classes',
  renderChunk: (code) => code.replace(/^var (?=[\w$]+ = class\b)/gm, 'const '),
};

/** Inside the command's bundle, the explorer would split the engine over several chunks. */
const explorerApart = {
  name: 'explorer-apart',
  resolveId: (id) => (id === '../testing/shell/index.js' ? { id: '../shell.js', external: true } : null),
};

/** One character past ASCII makes V8 hold, and read, a whole file at two bytes a character. */
const asciiOnly = {
  name: 'ascii-only',
  generateBundle(_options, chunks) {
    const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    for (const chunk of Object.values(chunks)) chunk.code = chunk.code.replace(/[\u0080-\uffff]/g, escaped);
  },
};

const bundle = (input, format, extension, chunkFolder) =>
  build({
    input,
    // Jest cannot require an ES module.
    external: (id) => external(id) && !(format === 'cjs' && id.startsWith('@noble/hashes')),
    platform: 'node',
    plugins: [constantClasses, asciiOnly, explorerApart],
    output: {
      dir: 'dist',
      format,
      entryFileNames: `[name].${extension}`,
      chunkFileNames: `${chunkFolder}/[name].${extension}`,
    },
  });

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  bundle({ ...libraries, vitest: 'src/setup/vitest.ts', shell: 'src/testing/shell/index.ts' }, 'esm', 'js', 'chunks'),
  // On its own, since V8 does not fold a constant that one chunk exports to another.
  bundle({ cli: 'src/cli/main.ts' }, 'esm', 'js', 'cli'),
  bundle({ ...libraries, jest: 'src/setup/jest.ts' }, 'cjs', 'cjs', 'chunks'),
  buildPlayground(),
]);
chmodSync('dist/cli.js', 0o755);
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--emitDeclarationOnly', '--noCheck'], {
  stdio: 'inherit',
});
