import type { LuaValue } from './values.js';

/** V8 hashes longer strings by their length alone. */
const LONGEST_HASHED_STRING = 16_383;

function contentHash(text: string): number {
  let hash = text.length;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

const isLong = (key: LuaValue): key is string => typeof key === 'string' && key.length > LONGEST_HASHED_STRING;

/** Finds the slot of a key in a table that has too many keys to scan. */
export class KeyIndex {
  private readonly slots = new Map<LuaValue, number>();
  private longSlots: Map<number, number[]> | undefined = undefined;

  constructor(private readonly keys: readonly LuaValue[]) {
    for (let slot = 0; slot < keys.length; slot++) this.add(keys[slot], slot);
  }

  find(key: LuaValue): number {
    if (isLong(key)) return this.findLong(key);
    return this.slots.get(key) ?? -1;
  }

  add(key: LuaValue, slot: number): void {
    if (!isLong(key)) {
      this.slots.set(key, slot);
      return;
    }
    this.longSlots ??= new Map();
    const hash = contentHash(key);
    this.longSlots.set(hash, [slot].concat(this.longSlots.get(hash) ?? []));
  }

  /** Call while the key is still in its slot. */
  forget(key: LuaValue): void {
    if (!isLong(key)) {
      this.slots.delete(key);
      return;
    }
    const hash = contentHash(key);
    const others = this.longSlots!.get(hash)!.filter((slot) => this.keys[slot] !== key);
    if (others.length === 0) this.longSlots!.delete(hash);
    else this.longSlots!.set(hash, others);
  }

  private findLong(key: string): number {
    return this.longSlots?.get(contentHash(key))?.find((slot) => this.keys[slot] === key) ?? -1;
  }
}
