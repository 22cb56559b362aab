import { DOCTOR } from '../engine/doctor/doctor.js';
import type { Engine } from '../engine/engine.js';
import { Feature } from '../engine/feature.js';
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
    const entry = this.bySource.get(source) ?? this.add(source);
    this.evictable.delete(entry);
    return entry.script;
  }

  flush(): void {
    this.bySha.clear();
    this.bySource.clear();
    this.recent.fill(undefined);
    this.evictable.clear();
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
    if (this.evictable.size >= MAX_EVAL_SCRIPTS) {
      const oldest = [...this.evictable].reduce((older, other) => (other.lastUse < older.lastUse ? other : older));
      this.evictable.delete(oldest);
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
