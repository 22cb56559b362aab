import type { Signal } from '../../support/signal.js';

const MAX_ENTRIES = 300;
// Laying text out is what takes a browser long.
const MAX_ENTRY_CHARACTERS = 100_000;
const MAX_SHOWN_CHARACTERS = 300_000;

export type EntryKind = 'command' | 'reply' | 'error' | 'note';

export class Entry {
  constructor(
    readonly serial: number,
    readonly kind: EntryKind,
    private content: string | (() => string),
  ) {}

  /** Made when it is first drawn, since most of a flood of messages never is. */
  get text(): string {
    if (typeof this.content !== 'string') this.content = this.content();
    const { content } = this;
    return content.length > MAX_ENTRY_CHARACTERS ? `${content.slice(0, MAX_ENTRY_CHARACTERS)}… (cut here)` : content;
  }
}

/** The latest of what a console has printed. */
export class Transcript {
  private kept: Entry[] = [];
  private serial = 0;
  private serialAtClear = 0;

  constructor(private readonly changed: Signal) {}

  latest(): { entries: Entry[]; droppedCount: number } {
    const entries: Entry[] = [];
    let room = MAX_SHOWN_CHARACTERS;
    for (const entry of this.kept.slice(-MAX_ENTRIES).reverse()) {
      room -= entry.text.length;
      if (room < 0) break;
      entries.unshift(entry);
    }
    return { entries, droppedCount: this.serial - this.serialAtClear - entries.length };
  }

  print(kind: EntryKind, content: string | (() => string)): void {
    if (this.kept.push(new Entry(++this.serial, kind, content)) > 2 * MAX_ENTRIES) this.kept.splice(0, MAX_ENTRIES);
    this.changed.emit();
  }

  clear(): void {
    this.kept = [];
    this.serialAtClear = this.serial;
    this.changed.emit();
  }
}
