import type { Engine } from '../engine/engine.js';
import { Feature } from '../engine/feature.js';
import { HEAP_IS_FULL } from '../engine/memory-watch.js';
import { DOCTOR } from '../features/doctor/doctor.js';
import { LuaError, toText } from '../lua/index.js';
import { error } from '../protocol/reply.js';
import { type Bytes, lowerAscii } from '../support/bytes.js';
import { readScriptHeader } from './flags.js';
import { LiteralVariants } from './literal-variants.js';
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

interface Entry {
  readonly script: Script;
  readonly source: Bytes;
  lastUse: number;
}

/** Compiled EVAL scripts, by SHA-1 and by text, so that a repeated EVAL computes no SHA. */
export class ScriptCache {
  evictedCount = 0;
  private sandbox: Sandbox | undefined = undefined;
  private readonly bySha = new Map<Bytes, Entry>();
  private readonly bySource = new Map<Bytes, Entry>();
  /** By length. Comparing a source with the one before it is much quicker than hashing it. */
  private readonly recent: (Entry | undefined)[] = new Array(RECENT_SLOTS);
  private readonly evictable = new Set<Entry>();
  private readonly variants = new LiteralVariants();
  private useCount = 0;
  private evictableBytes = 0;

  constructor(private readonly engine: Engine) {}

  get size(): number {
    return this.bySha.size;
  }

  has(sha: Bytes): boolean {
    return this.bySha.has(sha);
  }

  withSha(sha: Bytes): Script | undefined {
    const entry = this.bySha.get(sha) ?? this.bySha.get(lowerAscii(sha));
    return entry && this.use(entry);
  }

  /** For EVAL. Throws the error reply if it does not compile. */
  withSource(source: Bytes): Script {
    const slot = source.length % RECENT_SLOTS;
    let entry = this.recent[slot];
    if (entry === undefined || entry.source !== source) entry = this.bySource.get(source) ?? this.addEvictable(source);
    this.recent[slot] = entry;
    return this.use(entry);
  }

  /** For SCRIPT LOAD. */
  pin(source: Bytes): Script {
    if (!this.bySource.has(source) && !this.engine.memory.hasRoomToKeep(costOf(source))) throw HEAP_IS_FULL;
    const entry = this.bySource.get(source) ?? this.add(source);
    if (this.evictable.delete(entry)) this.evictableBytes -= source.length;
    return entry.script;
  }

  flush(): void {
    this.bySha.clear();
    this.bySource.clear();
    this.recent.fill(undefined);
    this.evictable.clear();
    this.evictableBytes = 0;
    this.variants.clear();
    this.sandbox = undefined;
  }

  private use(entry: Entry): Script {
    entry.lastUse = ++this.useCount;
    return entry.script;
  }

  private add(source: Bytes): Entry {
    const { flags, body } = readScriptHeader(source);
    this.sandbox ??= new Sandbox(this.engine, 'script');
    const main = this.sandbox.compile(body);
    if (main instanceof LuaError) throw error(`Error compiling script (new function): ${toText(main.value)}`);
    const entry = { script: new Script(sha1Hex(source), flags, main, this.sandbox), source, lastUse: 0 };
    this.bySha.set(entry.script.name, entry);
    this.bySource.set(source, entry);
    this.variants.note(DOCTOR.of(this.engine), entry.script.name, source);
    return entry;
  }

  private addEvictable(source: Bytes): Entry {
    const entry = this.add(source);
    const keptCount = this.engine.memory.hasRoomToKeep(costOf(source)) ? MAX_EVAL_SCRIPTS - 1 : 0;
    this.evictableBytes += source.length;
    while (this.evictable.size > (this.evictableBytes > MAX_EVAL_SOURCE_BYTES ? 0 : keptCount)) {
      const oldest = [...this.evictable].reduce((older, other) => (other.lastUse < older.lastUse ? other : older));
      this.evictable.delete(oldest);
      this.evictableBytes -= oldest.source.length;
      this.bySha.delete(oldest.script.name);
      this.bySource.delete(oldest.source);
      this.recent[oldest.source.length % RECENT_SLOTS] = undefined;
      this.evictedCount++;
    }
    this.evictable.add(entry);
    return entry;
  }
}

export const SCRIPT_CACHE: Feature<ScriptCache> = new Feature((engine) => new ScriptCache(engine));
