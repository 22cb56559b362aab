/** A seeded source of choices: the same seed gives the same sequence on every machine. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = Math.imul(seed, 0x9e3779b1);
  }

  /** From 0 up to, but not including, 1. */
  fraction() {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }

  /** Both ends are included. */
  int(min, max) {
    return min + Math.floor(this.fraction() * (max - min + 1));
  }

  chance(probability) {
    return this.fraction() < probability;
  }

  pick(choices) {
    return choices[this.int(0, choices.length - 1)];
  }

  /** From `min` to `max` results of `make`. */
  some(min, max, make) {
    return Array.from({ length: this.int(min, max) }, make);
  }

  /** The arguments, or none. */
  maybe(...args) {
    return this.chance(0.5) ? args : [];
  }

  /** Some of the options, in any order and now and then repeated. */
  options(most, ...choices) {
    return this.some(0, most, () => this.pick(choices));
  }
}
