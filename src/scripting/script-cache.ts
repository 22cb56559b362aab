import { LRUCache } from 'lru-cache';
import { MEMORY_IS_SHORT } from '../engine/memory-watch.js';
import { LuaError, type Probe, toText } from '../lua/index.js';
import { error } from '../protocol/reply.js';
import { type Bytes, lowerAscii } from '../support/bytes.js';
import { readScriptHeader } from './flags.js';
import { LiteralVariants } from './literal-variants.js';
import type { Runner } from './runner.js';
import { Sandbox } from './sandbox.js';
import { Script } from './script.js';
import { sha1Hex } from './sha1.js';

/** As in Redis 7.4. Scripts from SCRIPT LOAD do not count, and are never evicted. */
const MAX_EVAL_SCRIPTS = 500;
const MAX_EVAL_SOURCE_BYTES = 32 * 1024 * 1024;
/** What a compiled script takes at least, and for each byte of dense source. */
const SCRIPT_BYTES = 8 * 1024;
const BYTES_PER_SOURCE_BYTE = 16;

const costOf = (source: Bytes): number => SCRIPT_BYTES + source.length * BYTES_PER_SOURCE_BYTE;

const RECENT_SLOTS = 64;
/** V8 hashes a longer string by its length alone, so such sources are found by their SHA-1. */
const LONGEST_HASHED = 16_383;

interface Entry {
  script: Script;
  readonly source: Bytes;
}

/** Throws the error reply. */
export function compileScript(sandbox: Sandbox, source: Bytes, probe?: Probe): Script {
  const { flags, body } = readScriptHeader(source, sandbox.runner.engine.compat);
  const main = sandbox.compile(source, body, { probe });
  if (main instanceof LuaError) throw error(`Error compiling script (new function): ${toText(main.value)}`);
  return new Script(sha1Hex(source), flags, main, sandbox);
}

/*! Bundles lru-cache, under https://blueoakcouncil.org/license/1.0.0 */
/** Compiled EVAL scripts, by SHA-1 and by text, so that a repeated EVAL computes no SHA. */
export class ScriptCache {
  evictedCount = 0;
  private sandbox: Sandbox | undefined = undefined;
  private readonly bySha = new Map<Bytes, Entry>();
  private readonly bySource = new Map<Bytes, Entry>();
  /** By length. Comparing a source with the one before it is much quicker than hashing it. */
  private readonly recent: (Entry | undefined)[] = new Array(RECENT_SLOTS);
  private madeEvictable: LRUCache<Entry, Entry> | undefined = undefined;
  private lastUsed: Entry | undefined = undefined;
  private readonly variants = new LiteralVariants();

  constructor(private readonly runner: Runner) {}

  get sourceBytes(): number {
    let byteCount = 0;
    for (const { source } of this.bySha.values()) byteCount += source.length;
    return byteCount;
  }

  get size(): number {
    return this.bySha.size;
  }

  /** Made on first use, since it allocates all its slots at once. */
  private get evictable(): LRUCache<Entry, Entry> {
    this.madeEvictable ??= new LRUCache<Entry, Entry>({
      max: MAX_EVAL_SCRIPTS,
      maxSize: MAX_EVAL_SOURCE_BYTES,
      // A script that is over the limit by itself is kept, alone.
      sizeCalculation: ({ source }) => Math.min(source.length, MAX_EVAL_SOURCE_BYTES) || 1,
      dispose: (entry, _key, reason) => reason === 'evict' && this.evict(entry),
    });
    return this.madeEvictable;
  }

  sources(): Bytes[] {
    return Array.from(this.bySha.values(), ({ source }) => source);
  }

  has(sha: Bytes): boolean {
    return this.bySha.has(sha);
  }

  sourceOf(sha: Bytes): Bytes | undefined {
    return this.bySha.get(lowerAscii(sha))?.source;
  }

  withSha(sha: Bytes): Script | undefined {
    const entry = this.bySha.get(sha) ?? this.bySha.get(lowerAscii(sha));
    return entry && this.use(entry);
  }

  /** For EVAL. Throws the error reply if it does not compile. */
  withSource(source: Bytes): Script {
    const slot = source.length % RECENT_SLOTS;
    let entry = this.recent[slot];
    if (entry === undefined || entry.source !== source) entry = this.find(source) ?? this.addEvictable(source);
    this.recent[slot] = entry;
    return this.use(entry);
  }

  /** For SCRIPT LOAD. */
  pin(source: Bytes): Script {
    const known = this.find(source);
    if (known === undefined && !this.runner.engine.memory.hasRoomToKeep(costOf(source))) throw MEMORY_IS_SHORT;
    const entry = known ?? this.add(source);
    this.evictable.delete(entry);
    return entry.script;
  }

  /** For when coverage starts. */
  recompile(): void {
    for (const entry of this.bySha.values()) entry.script = compileScript(this.sandbox!, entry.source);
  }

  flush(): void {
    this.bySha.clear();
    this.bySource.clear();
    this.recent.fill(undefined);
    this.evictable.clear();
    this.lastUsed = undefined;
    this.variants.clear();
    this.sandbox = undefined;
  }

  private find(source: Bytes): Entry | undefined {
    return source.length > LONGEST_HASHED ? this.bySha.get(sha1Hex(source)) : this.bySource.get(source);
  }

  private use(entry: Entry): Script {
    if (entry !== this.lastUsed) this.evictable.get(entry);
    this.lastUsed = entry;
    return entry.script;
  }

  private add(source: Bytes): Entry {
    this.sandbox ??= new Sandbox(this.runner, 'script');
    const entry = { script: compileScript(this.sandbox, source), source };
    this.bySha.set(entry.script.name, entry);
    if (source.length <= LONGEST_HASHED) this.bySource.set(source, entry);
    this.variants.note(this.runner.doctor, entry.script.name, source);
    return entry;
  }

  private addEvictable(source: Bytes): Entry {
    const entry = this.add(source);
    if (!this.runner.engine.memory.hasRoomToKeep(costOf(source))) while (this.evictable.size > 0) this.evictable.pop();
    this.evictable.set(entry, entry);
    return entry;
  }

  private evict({ script, source }: Entry): void {
    this.bySha.delete(script.name);
    this.bySource.delete(source);
    this.recent[source.length % RECENT_SLOTS] = undefined;
    this.evictedCount++;
  }
}
