export type StringHash = (text: string) => number;

/** Lua 5.1's own hash, but over every byte, where stock Lua skips some once there are 32 or more. */
export const shiftHash: StringHash = (text) => {
  let hash = text.length;
  for (let at = text.length - 1; at >= 0; at--) hash ^= (hash << 5) + (hash >>> 2) + text.charCodeAt(at);
  return hash;
};

const rotateLeft = (word: number, count: number): number => (word << count) | (word >>> (32 - count));

/** The 32-bit MurmurHash3, with the length as its seed. */
export const murmurHash: StringHash = (text) => {
  const { length } = text;
  let hash = length;
  for (let start = 0; start < length; start += 4) {
    let word = 0;
    for (let at = Math.min(start + 4, length) - 1; at >= start; at--) word = (word << 8) | text.charCodeAt(at);
    hash ^= Math.imul(rotateLeft(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593);
    if (start + 4 <= length) hash = (Math.imul(rotateLeft(hash, 13), 5) + 0xe6546b64) | 0;
  }
  hash ^= length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
};

/** That of the machine that ran last: tables do not know their machine, and its results are read after it stops. */
export let currentHash: StringHash = shiftHash;

export function hashStringsWith(hash: StringHash): void {
  currentHash = hash;
}
