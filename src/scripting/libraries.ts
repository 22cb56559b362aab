import { error } from '../protocol/reply.js';
import { type Bytes, lowerAscii } from '../support/bytes.js';
import { type Library, LibraryLoader, readLibraryHeader } from './library-loader.js';
import type { Runner } from './runner.js';
import type { Script } from './script.js';

export type RestorePolicy = 'append' | 'replace' | 'flush';

type ByName = ReadonlyMap<Bytes, Library>;

/** The function libraries. Every change builds a new set and installs it whole, so a failed one changes nothing. */
export class Libraries {
  private byName: ByName = new Map();
  /** Under each function's name as registered, and in lower case. */
  private functions: ReadonlyMap<Bytes, Script> = new Map();
  private loader: LibraryLoader | undefined = undefined;

  constructor(private readonly runner: Runner) {}

  get all(): Library[] {
    return [...this.byName.values()];
  }

  get functionCount(): number {
    return this.all.reduce((count, library) => count + library.functions.length, 0);
  }

  /** For trying out code without installing it. */
  emptyCopy(): Libraries {
    return new Libraries(this.runner);
  }

  sources(): Bytes[] {
    return this.all.map((library) => library.source);
  }

  functionNamed(name: Bytes): Script | undefined {
    return this.functions.get(name) ?? this.functions.get(lowerAscii(name));
  }

  /** Gives the library's name, or throws the error reply. The time limit is for code that a client sends. */
  load(source: Bytes, replaces: boolean, isTimeLimited = false): Bytes {
    const { name } = readLibraryHeader(source);
    if (!replaces && this.byName.has(name)) throw error(`Library '${name}' already exists`);
    this.install(new Map(this.byName).set(name, this.run(source, isTimeLimited)));
    return name;
  }

  restore(sources: readonly Bytes[], policy: RestorePolicy, isTimeLimited: boolean): void {
    const next = new Map(policy === 'flush' ? [] : this.byName);
    for (const source of sources) {
      const library = this.run(source, isTimeLimited);
      if (policy !== 'replace' && next.has(library.name)) throw error(`Library ${library.name} already exists`);
      next.set(library.name, library);
    }
    this.install(next);
  }

  delete(name: Bytes): void {
    const next = new Map(this.byName);
    if (!next.delete(name)) throw error('Library not found');
    this.install(next);
  }

  flush(): void {
    this.install(new Map());
  }

  private run(source: Bytes, isTimeLimited: boolean): Library {
    this.loader ??= new LibraryLoader(this.runner);
    return this.loader.load(source, isTimeLimited);
  }

  private install(byName: ByName): void {
    const functions = new Map<Bytes, Script>();
    for (const library of byName.values()) {
      const scripts = library.functions.map(({ script }) => script);
      const taken = scripts.find(({ name }) => functions.has(lowerAscii(name)));
      if (taken !== undefined) throw error(`Function ${taken.name} already exists`);
      for (const script of scripts) functions.set(lowerAscii(script.name), script);
      for (const script of scripts) functions.set(script.name, script);
    }
    this.runner.engine.store.undo?.record(this, this.install, this.byName);
    this.byName = byName;
    this.functions = functions;
  }
}
