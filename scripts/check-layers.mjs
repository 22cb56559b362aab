// Imports point down the table of layers in docs/architecture.md, and only the outer layers use `node:` modules.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';

const LAYERS = [
  ['index.ts', 'cli', 'testing', 'playground'],
  ['embedded'],
  ['server', 'persistence', 'replication'],
  ['core'],
  ['commands'],
  ['scripting'],
  ['engine'],
  ['rdb'],
  ['store'],
  ['lua'],
  ['protocol'],
  ['support'],
];
const PORTABLE_FROM = LAYERS.findIndex((layer) => layer.includes('core'));
const ONLY_IMPORTS = { client: [], lua: ['support'], store: ['support'] };

const root = resolve(process.argv[2] ?? 'src');
const folderOf = (path) => relative(root, path).split(sep)[0].replace(/\.js$/, '.ts');
const rankOf = (folder) => LAYERS.findIndex((layer) => layer.includes(folder));

function faultOf(file, specifier) {
  const from = folderOf(file);
  if (!specifier.startsWith('.')) {
    const isPortable = rankOf(from) >= PORTABLE_FROM || from === 'playground';
    return isPortable && specifier.startsWith('node:') ? 'must run in a browser' : undefined;
  }
  const to = folderOf(resolve(dirname(file), specifier));
  if (to === from) return undefined;
  if (from in ONLY_IMPORTS) return ONLY_IMPORTS[from].includes(to) ? undefined : `may not know ${to}`;
  return rankOf(from) >= 0 && rankOf(to) >= rankOf(from) ? undefined : `may not import ${to}`;
}

const files = readdirSync(root, { recursive: true }).filter((name) => /\.tsx?$/.test(name));
for (const name of files) {
  const file = join(root, name);
  for (const [, specifier] of readFileSync(file, 'utf8').matchAll(/(?:\bfrom |\bimport[ (])'([^'\s]+)'/g)) {
    const fault = faultOf(file, specifier);
    if (fault === undefined) continue;
    console.error(`${name} ${fault} (${specifier})`);
    process.exitCode = 1;
  }
}
console.log(`Checked the layers of ${files.length} files.`);
