import type { Bytes } from '../support/bytes.js';
import type { Problems } from './problems.js';
import type { Names, Surroundings } from './surroundings.js';

interface Use {
  readonly path: Bytes;
  readonly line: number;
  /** Outside every function. */
  readonly isAtTop: boolean;
}

/** Collects the globals and library functions that a script uses, since one use can excuse another. */
export class NameRules {
  private readonly reads: Use[] = [];
  private readonly calls: Use[] = [];
  private readonly writes: Use[] = [];
  /** Members that are read without being called, as in `if table.unpack then`. */
  private readonly tested = new Set<Bytes>();

  read(use: Use, isCalled: boolean): void {
    if (!use.path.includes('.')) this.reads.push(use);
    else if (isCalled) this.calls.push(use);
    else this.tested.add(use.path);
  }

  write(use: Use): void {
    this.writes.push(use);
  }

  mentions(path: Bytes): boolean {
    return this.tested.has(path) || this.calls.some((use) => use.path === path);
  }

  report(surroundings: Surroundings, isLibrary: boolean, problems: Problems): void {
    // Such a script has globals of its own.
    if (surroundings.script.has('setfenv') && this.reads.some(({ path }) => path === 'setfenv')) return;
    const places = (isAtTop: boolean): Names[] => {
      if (!isLibrary) return [surroundings.script];
      return isAtTop ? [surroundings.loading] : [surroundings.function, surroundings.loading];
    };
    const exists = (path: Bytes, isAtTop: boolean): boolean => places(isAtTop).some((names) => names.has(path));
    const fixFor = (path: Bytes, otherwise: string): string => {
      if (!isLibrary) return surroundings.loading.has(path) ? "Start the file with '#!lua name=...'." : otherwise;
      if (surroundings.function.has(path)) return 'Use it inside a function: it is not there while a library loads.';
      return /^(KEYS|ARGV)$/.test(path) ? "Use the function's two parameters, its keys and its arguments." : otherwise;
    };
    const written = new Set(this.writes.map(({ path }) => path));
    for (const { path, line } of this.writes) {
      const fix = `Declare it with 'local ${path}', or correct its name.`;
      problems.add('sets-global', line, `sets the global '${path}', but globals are read-only`, fix);
    }
    for (const { path, line, isAtTop } of this.reads) {
      if (exists(path, isAtTop) || written.has(path)) continue;
      const otherwise =
        path === 'server'
          ? "Only Valkey has it: write 'redis'."
          : "Correct its name, or declare it with 'local' further up.";
      const fix = fixFor(path, otherwise);
      problems.add('unknown-global', line, `there is no global '${path}'`, fix);
    }
    for (const { path, line, isAtTop } of this.calls) {
      const [owner] = path.split('.', 1);
      if (exists(path, isAtTop) || this.tested.has(path) || !exists(owner, isAtTop) || written.has(owner)) continue;
      const fix = fixFor(path, 'Correct its name. Scripts have the libraries of Lua 5.1.');
      problems.add('unknown-function', line, `there is no function '${path}'`, fix);
    }
  }
}
