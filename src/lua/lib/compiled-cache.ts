import type { Bytes } from '../../support/bytes.js';

const MOST_ENTRIES = 256;
const LONGEST_CACHED_SOURCE = 256;

/** Remembers what short patterns or formats compile to. It starts afresh when full, so a hit costs one lookup. */
export class CompiledCache<Compiled> {
  private readonly entries = new Map<Bytes, Compiled>();

  constructor(private readonly compile: (source: Bytes) => Compiled) {}

  get(source: Bytes): Compiled {
    if (source.length > LONGEST_CACHED_SOURCE) return this.compile(source);
    return this.entries.get(source) ?? this.add(source);
  }

  private add(source: Bytes): Compiled {
    const compiled = this.compile(source);
    if (this.entries.size === MOST_ENTRIES) this.entries.clear();
    this.entries.set(source, compiled);
    return compiled;
  }
}
