import { ErrorReply, error } from '../protocol/reply.js';
import { type Bytes, lowerAscii } from '../support/bytes.js';
import { type Library, LibraryLoader, readLibraryHeader } from './library-loader.js';
import type { Runner } from './runner.js';
import type { Script } from './script.js';

export type RestorePolicy = 'append' | 'replace' | 'flush';

type ByName = Map<Bytes, Library>;

function addFunctions(functions: Map<Bytes, Script>, library: Library): void {
  const scripts = library.functions.map(({ script }) => script);
  const taken = scripts.find(({ name }) => functions.has(lowerAscii(name)));
  if (taken !== undefined) throw error(`Function ${taken.name} already exists`);
  for (const script of scripts) functions.set(lowerAscii(script.name), script);
  for (const script of scripts) functions.set(script.name, script);
}

/** The function libraries. A change is checked whole before it is made, so a failed one changes nothing. */
export class Libraries {
  private byName: ByName = new Map();
  /** Under each function's name as registered, and in lower case. */
  private functions: Map<Bytes, Script> = new Map();
  private loader: LibraryLoader | undefined = undefined;
  private valkeyLoader: LibraryLoader | undefined = undefined;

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
    const library = this.run(source, isTimeLimited);
    if (this.byName.has(name)) this.install(new Map(this.byName).set(name, library));
    else this.add(library);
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
    try {
      return this.loader.load(source, isTimeLimited);
    } catch (thrown) {
      if (isTimeLimited || !(thrown instanceof ErrorReply)) throw thrown;
      // Stored data loads under any compat, and a library from Valkey may register itself through `server`.
      this.valkeyLoader ??= new LibraryLoader(this.runner, true);
      return this.valkeyLoader.load(source, false);
    }
  }

  /** In place, so that loading many libraries takes linear time. */
  private add(library: Library): void {
    addFunctions(this.functions, library);
    this.byName.set(library.name, library);
    this.runner.engine.store.undo?.record(this, this.takeBack, library);
  }

  private takeBack({ name, functions }: Library): void {
    this.byName.delete(name);
    for (const { script } of functions) {
      this.functions.delete(script.name);
      this.functions.delete(lowerAscii(script.name));
    }
  }

  private install(byName: ByName): void {
    const functions = new Map<Bytes, Script>();
    for (const library of byName.values()) addFunctions(functions, library);
    this.runner.engine.store.undo?.record(this, this.install, this.byName);
    this.byName = byName;
    this.functions = functions;
  }
}
