// Runs Biome, with the project's configuration, over a tree in which every folder of src/ imports every other.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';

const BIOME = createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome');

/** From the bottom up. Parts of one layer may not import each other. */
const LAYERS = [
  /^support$/,
  /^(protocol|lua|store|client)$/,
  /^(rdb|config)$/,
  /^engine$/,
  /^features\//,
  /^scripting$/,
  /^commands\/kit$/,
  /^commands\//,
  /^commands$/,
  /^create-engine\.ts$/,
  /^lua-tools$/,
  /^node\/net$/,
  /^node\/persistence$/,
  /^node\/replication$/,
  /^node\/instance$/,
  /^embedded$/,
  /^(testing|cli|index\.ts)$/,
  /^(playground|setup)$/,
];

const partOf = (file) => /^(?:(?:features|commands|node)\/(?=.+\/))?[^/]+/.exec(file)[0];
const layerOf = (file) => LAYERS.findIndex((layer) => layer.test(partOf(file)));

/** One file in each folder, and those at the top. */
const FILES = [
  ...new Set(
    readdirSync('src', { recursive: true })
      .filter((name) => /\.tsx?$/.test(name))
      .map((name) => name.replaceAll('\\', '/').replace(/\/[^/]+$/, '/file.ts')),
  ),
];

const specifier = (from, to) =>
  `./${posix.relative(posix.dirname(from), to)}`.replace(/^\.\/\.\./, '..').replace(/ts$/, 'js');

const cycleIn = (folder, keyword) => ({
  [`${folder}/first.ts`]: `${keyword} { Second } from './second.js';`,
  [`${folder}/second.ts`]: `import { First } from './first.js';`,
});

let root;
let report;

const isRefused = (rule, file, line = 1) => report.has(`${rule} ${file} ${line}`);
const refusesImport = (from, to) => isRefused('noRestrictedImports', from, FILES.indexOf(to) + 1);

beforeAll(() => {
  root = mkdtempSync(join(tmpdir(), 'atomis-layers-'));
  for (const name of ['biome.json', 'layers.jsonc', '.gitignore']) copyFileSync(name, join(root, name));
  const sourceOf = (from) => [
    ...FILES.map((to, index) => `import type { T${index} } from '${specifier(from, to)}';`),
    `import { readFileSync } from 'node:fs';`,
  ];
  const tree = {
    ...Object.fromEntries(FILES.map((file) => [file, sourceOf(file).join('\n')])),
    ...cycleIn('engine', 'import'),
    ...cycleIn('store', 'import type'),
    ...cycleIn('lua/runtime', 'import'),
    ...cycleIn('lua/compiler', 'import'),
    'engine/exports.ts': `export { commandTable } from '../commands/index.js';`,
    'engine/loads.ts': `await import('../commands/index.js');`,
    'unknown/file.ts': `import { ignore } from '../support/async.js';`,
  };
  for (const [file, source] of Object.entries(tree)) {
    mkdirSync(join(root, 'src', posix.dirname(file)), { recursive: true });
    writeFileSync(join(root, 'src', file), source);
  }
  const args = [BIOME, 'lint', '--reporter=github', '--diagnostic-level=error', '--max-diagnostics=none', 'src'];
  const { stdout } = spawnSync(process.execPath, args, { cwd: root, encoding: 'utf8', maxBuffer: 2 ** 26 });
  const errors = stdout
    .replaceAll('\\', '/')
    .matchAll(/^::error title=lint\/\w+\/(\w+),file=.*?src\/(.+?),line=(\d+)/gm);
  report = new Set([...errors].map((match) => match.slice(1).join(' ')));
}, 60_000);

afterAll(() => rmSync(root, { recursive: true }));

test('every folder is in a layer', () => {
  expect(FILES.filter((file) => layerOf(file) < 0)).toEqual([]);
});

test('an import that points up or sideways is refused, and so is any of client/', () => {
  const isWrong = (from, to) =>
    partOf(from) !== partOf(to) && (layerOf(to) >= layerOf(from) || partOf(to) === 'client');
  const passed = FILES.flatMap((from) =>
    FILES.filter((to) => isWrong(from, to) && !refusesImport(from, to)).map((to) => `${from} imports ${to}`),
  );
  expect(passed).toEqual([]);
});

test('an import that points down passes', () => {
  expect(refusesImport('engine/file.ts', 'store/file.ts')).toBe(false);
  expect(refusesImport('commands/hash/file.ts', 'commands/kit/file.ts')).toBe(false);
  expect(refusesImport('node/replication/file.ts', 'node/persistence/file.ts')).toBe(false);
});

test.each(['engine/exports.ts', 'engine/loads.ts', 'unknown/file.ts'])('the import in %s is refused', (file) => {
  expect(isRefused('noRestrictedImports', file)).toBe(true);
});

test("what runs in a browser may not import Node's modules", () => {
  const needsNode = (file) => /^(node|embedded|cli|client|setup|testing(?!\/search))\//.test(file);
  const refused = FILES.filter((file) => isRefused('noNodejsModules', file, FILES.length + 1));
  expect(refused).toEqual(FILES.filter((file) => !needsNode(file)));
});

test('a cycle is refused, unless it is one of types or in the Lua compiler', () => {
  const folders = ['engine', 'store', 'lua/runtime', 'lua/compiler'];
  expect(folders.filter((folder) => isRefused('noImportCycles', `${folder}/first.ts`))).toEqual([
    'engine',
    'lua/runtime',
  ]);
});
