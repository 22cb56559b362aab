/** Bun and Deno offer Node's modules, but not its private parts or V8's flags. */
export const RUNTIME: 'Node' | 'Bun' | 'Deno' = process.versions.bun ? 'Bun' : process.versions.deno ? 'Deno' : 'Node';
