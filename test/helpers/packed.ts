import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';

/** Gives the standard output, and rejects if the program fails. */
export const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd })).stdout;

/** Makes an empty project, and installs the packages in it. */
export async function install(folder, ...packages) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}');
  await run(folder, 'npm', 'install', '--prefer-offline', ...packages);
}

/** Packs what is built, as for a release. */
export async function pack(folder) {
  const flags = ['--json', '--ignore-scripts', '--pack-destination', folder];
  const [{ filename, files }] = JSON.parse(await run('.', 'npm', 'pack', ...flags));
  return { tarball: join(folder, filename), files: files.map(({ path }) => path) };
}

/** A project under `root` with the packed package, and with links to these of our own development packages. */
export async function packedProject(root, ...linked) {
  const project = join(root, 'project');
  await install(project, (await pack(root)).tarball);
  for (const name of linked) symlinkSync(resolve('node_modules', name), join(project, 'node_modules', name));
  return project;
}
