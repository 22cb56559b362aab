// A set-up file for Vitest, which gives each test file an instance: { test: { setupFiles: ['atomis/vitest'] } }
import './global.js';
import type {} from 'vitest';
import type { SetupOptions } from './file-instance.js';

declare module 'vitest' {
  interface ProvidedContext {
    atomis?: SetupOptions;
  }
}

/** Node has these from 22.10 on. */
interface CompileCache {
  enableCompileCache?(): unknown;
  flushCompileCache?(): void;
}

// Each test file gets a new worker, whose largest cost is to compile Atomis. Vitest kills it, so the flush is ours.
const cache = process.getBuiltinModule('node:module') as CompileCache;
cache.enableCompileCache?.();
const { setUpFile } = await import('./vitest-file.js');
cache.flushCompileCache?.();
await setUpFile();
